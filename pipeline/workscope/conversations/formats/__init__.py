"""One small reader per format. Each gives conversations and rejections; `detection` picks the reader."""

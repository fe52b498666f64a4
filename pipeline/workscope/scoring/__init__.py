"""The paper's mathematics: activity metrics, occupation scores and their intervals."""

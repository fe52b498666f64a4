"""The one error that reference data raises."""


class ReferenceDataError(Exception):
    """Reference data is missing or unusable. The message gives the cause and the next step."""

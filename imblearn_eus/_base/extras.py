"""Finding the packages that the optional extras bring."""

from importlib import import_module


def require(extra: str, *modules: str) -> None:
    """Import ``modules``, or raise an ImportError that names their extra."""
    for module in modules:
        try:
            import_module(module)
        except ImportError as error:
            raise ImportError(
                f"{module} is needed here, but cannot be imported. Install the "
                f"'{extra}' extra: pip install 'imblearn-eus[{extra}]', or "
                f"pip install '.[{extra}]' in a clone."
            ) from error

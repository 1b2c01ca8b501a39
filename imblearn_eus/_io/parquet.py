"""Parquet files."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from imblearn_eus._base.checks import require
from imblearn_eus._io import limits
from imblearn_eus._io.names import make_names
from imblearn_eus._io.options import ReadOptions
from imblearn_eus._io.source import Source


@dataclass(kw_only=True)
class ParquetSource(Source):
    """A Parquet file, whose columns keep their types."""

    path: Path
    fields: dict[str, str]  # each name as the file spells it

    def chunks(
        self, names: Sequence[str], numeric: Collection[str], size: int
    ) -> Iterator[pd.DataFrame]:
        """Yield the named columns, indexed by row number."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        fields, start = [self.fields[name] for name in names], 1
        try:
            with pq.ParquetFile(self.path, pre_buffer=False) as file:
                for batch in file.iter_batches(size, columns=fields):
                    # Without pandas' own notes, a saved index is a column like any.
                    chunk = batch.select(fields).to_pandas(
                        ignore_metadata=True, date_as_object=False
                    )
                    chunk.columns = list(names)
                    # Beside a missing cell an identifier would turn into a float.
                    for name in (
                        set(names).intersection(self.numeric).difference(numeric)
                    ):
                        column = batch.column(self.fields[name])
                        chunk[name] = pd.arrays.ArrowExtensionArray(column)
                    chunk.index = pd.RangeIndex(start, start + len(chunk), name="row")
                    start += len(chunk)
                    yield chunk[~chunk.index.isin(self.options.drop_lines)]
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"The Parquet file is damaged: {error}") from error


def open_parquet(path: Path, options: ReadOptions) -> Source:
    """Read the names and the number of rows."""
    require("files", "pyarrow")
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            schema, n_rows = file.schema_arrow, file.metadata.num_rows
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"The file is not Parquet, or is damaged: {error}") from error
    fields = [field for field in schema.names if not field.startswith("__index_level_")]
    limits.check_columns(len(fields))
    if len(set(fields)) < len(fields):
        repeated = next(field for field in fields if fields.count(field) > 1)
        raise ValueError(f"More than one column is named {repeated!r}. Remove one.")
    names = make_names(fields, options.target)
    return ParquetSource(
        names=names,
        n_rows=n_rows - sum(row <= n_rows for row in set(options.drop_lines)),
        options=options,
        numeric={
            name
            for name, field in zip(names, fields, strict=True)
            if pa.types.is_integer(schema.field(field).type)
        },
        path=path,
        fields=dict(zip(names, fields, strict=True)),
    )

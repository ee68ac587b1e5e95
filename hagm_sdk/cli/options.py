"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Table = Annotated[Path, Argument(help="A CSV, TSV, Excel, Parquet or JSON Lines file.")]
Text = Annotated[
    list[str] | None, Option(metavar="COL", help="The address column. Repeat it to join several.")
]
Lat = Annotated[str | None, Option(metavar="COL", help="The latitude column.")]
Lon = Annotated[str | None, Option(metavar="COL", help="The longitude column.")]
Point = Annotated[str | None, Option(metavar="COL", help="One column with both coordinates.")]
Encoding = Annotated[str | None, Option(help="The table's text encoding, such as gbk or big5.")]
Sheet = Annotated[str | None, Option(help="The worksheet, in a workbook with several.")]
Crs = Annotated[
    str | None, Option(help="The table's coordinate system: wgs84, gcj02, bd09 or an EPSG code.")
]

Model = Annotated[str, Option(help="A model folder, or the name of a built-in model.")]
Backend = Annotated[str, Option(help="auto, cpu, cuda or tensorrt.")]
Precision = Annotated[str | None, Option(help="fp32, fp16 or int8. Default: the back end's own.")]
Device = Annotated[int, Option(help="The index of the GPU.")]
Threads = Annotated[int | None, Option(help="CPU threads. Default: all that the process may use.")]
AddressBook = Annotated[bool, Option(help="Use the table's addresses beside the model.")]

Json = Annotated[bool, Option("--json", help="Print JSON.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")]

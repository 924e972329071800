"""Save the named parts of the surface.

python -m scripts.surface PART...
"""

import sys

from scripts.surface import FOLDER, PARTS

for part in sys.argv[1:]:
    (FOLDER / f"{part}.txt").write_text("".join(f"{line}\n" for line in PARTS[part]()), "utf-8")

"""Usage: wheel_environment.py FOLDER

Installs there what a wheel is built with, and gathers the licences of what it takes along in FOLDER/licences.
"""

import asyncio
import json
import shutil
import sys
from pathlib import Path

import rattler

TOOLS = ["gcc=14", "gxx=14", "binutils"]
HEADERS = ["cli11", "nlohmann_json", "opencl-headers", "tomlplusplus", "tbb-devel", "zlib"]
# These use the system's libstdc++, so they must be builds that need none later than GCC 11's.
LIBRARIES = ["fmt=12", "libdeflate", "libzlib", "minuit2=6.37", "sleef", "tbb=2021.12", "yaml-cpp=0.8", "zstd"]


async def install(prefix: Path) -> None:
    wanted = TOOLS + HEADERS + LIBRARIES
    records = await rattler.solve(["conda-forge"], wanted, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


def gather_licences(prefix: Path) -> None:
    taken_along = {spec.split("=")[0] for spec in HEADERS + LIBRARIES} | {"libstdcxx"}
    for path in (prefix / "conda-meta").glob("*.json"):
        record = json.loads(path.read_text())
        licences = Path(record["extracted_package_dir"], "info/licenses")
        if record["name"] in taken_along and licences.exists():
            shutil.copytree(licences, prefix / "licences" / record["name"], dirs_exist_ok=True)


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1])))
    gather_licences(Path(sys.argv[1]))

# rattler-build build --recipe packaging/conda/recipe.yaml
context:
  version: 0.1.0

package:
  name: hemera
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  script:
    - cmake -S . -B build -G Ninja ${CMAKE_ARGS} -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_PREFIX_PATH="$PREFIX"
      -DPython_EXECUTABLE="$PYTHON" -DHEMERA_TESTS=OFF -DCMAKE_DISABLE_FIND_PACKAGE_ROOT=ON
    - cmake --build build --target products --parallel "$CPU_COUNT"
    - cmake --install build

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - cmake >=3.25
    - ninja
  host:
    - cairo
    - cli11
    - fmt
    - font-ttf-dejavu-sans-mono
    - freetype
    - hdf5
    - libdeflate
    - minuit2 >=6.36
    - nanobind
    - nlohmann_json
    - opencl-headers
    - openmpi
    - plotly
    - python
    - sleef
    - tbb-devel
    - tomlplusplus
    - yaml-cpp
    - zlib
    - zstd
  run:
    - minuit2 >=6.36
    - numpy >=1.23
    - python

tests:
  - python:
      imports: [hemera]
      pip_check: false
  - script:
      - hemera generate "p p > t t~" --events 100
      - hemera generate "p p > t t~" --events 100 -o events.hdf5
      - hemera report events.lhe.gz
      - hemera fit "$PREFIX/share/hemera/examples/fit/gaussian.toml" --toys 2 --events 1000
      - hemera fit "$PREFIX/share/hemera/examples/fit/gaussian.toml" --toy-sample toy.csv --events 1000
      - hemera fit "$PREFIX/share/hemera/examples/fit/gaussian.toml" toy.csv --plot fit.pdf

about:
  summary: Amplitudes, cross sections, events, matrix-element weights and fits for collider physics
  description: >
    The command, the Python package, the C++ library and the default PDF, with Minuit2, plots, reports, LHEH5, MPI, CUDA and OpenCL.
    It reads no ROOT files; from Python, give it uproot's arrays.
  license: Apache-2.0
  license_file: LICENSE

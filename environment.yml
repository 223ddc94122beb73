name: hemera
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Tools
  - gcc=14
  - gxx=14
  - cmake>=3.25
  - ninja
  - patchelf
  # Libraries
  - cli11
  - fmt
  - hepmc3
  - libdeflate
  - nlohmann_json
  - sleef
  - tbb-devel
  - tomlplusplus
  - yaml-cpp
  - zlib
  - zstd
  # The Python package, and the script that draws a report's plots
  - python=3.12
  - nanobind
  - numpy
  - plotly
  # ROOT files
  - root_base>=6.36
  # OpenCL, with this machine's drivers and one for the CPU; and MPI
  - opencl-headers
  - ocl-icd
  - ocl-icd-system
  - pocl-cpu
  - openmpi
  # Tests, and their independent judges
  - gtest
  - pytest
  - pytest-xdist
  - scipy
  - awkward
  - iminuit
  - lhapdf
  - pythia8
  - uproot
  - pip
  - pip:
      - pylhe>=1

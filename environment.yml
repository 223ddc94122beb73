name: hemera
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Tools. The C compiler also compiles kernels at run time.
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
  - python=3.12
  - pytest
  - pytest-xdist
  - numpy
  - scipy
  - lhapdf
  - pythia8
  - uproot
  - pip
  - pip:
      - pylhe>=1

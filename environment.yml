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
  # With a later NumPy, upperlimit() of hepstats 0.10.1 gives None.
  - numpy<2.4
  - plotly
  # Plots as PDF and PNG. The last package holds the font DejaVu Sans.
  - cairo
  - freetype
  - font-ttf-dejavu-sans-mono
  # ROOT files
  - root_base>=6.36
  # LHEH5 files
  - hdf5
  # OpenCL, with this machine's drivers and one for the CPU; and MPI
  - opencl-headers
  - ocl-icd
  - ocl-icd-system
  - pocl-cpu
  - openmpi
  # The manual as a site
  - sphinx
  - myst-parser
  - furo
  # Tests, and their independent judges
  - gtest
  - pytest
  - pytest-xdist
  - scipy
  - awkward
  - distributed
  - h5py
  - iminuit
  - lhapdf
  - matplotlib-base
  - pyhf
  - pythia8
  - uproot
  - pip
  - pip:
      - hepstats>=0.10
      - hist
      - pylhe>=1

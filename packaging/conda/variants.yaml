c_compiler_version: [14]
cxx_compiler_version: [14]
python: ["3.12"]

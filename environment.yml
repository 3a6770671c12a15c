# Everything that equipart needs, for users without root:
#   micromamba create -f environment.yml && micromamba run -n equipart scripts/test
name: equipart
channels:
  - conda-forge
dependencies:
  - gcc>=16
  - gxx>=16
  - cmake>=4.4
  - make
  - pkg-config
  - petsc=*=*real*
  - openmpi>=5
  - hdf5=*=mpi_openmpi*
  - libgdal-core
  - libgdal-netcdf
  - libnetcdf
  - cairo
  - expat
  - libpng
  - freetype # these three complete cairo's pkg-config files
  - xorg-xorgproto
  - zlib
  - fmt
  - tomlplusplus
  - cli11
  - nlohmann_json
  - libutf8proc
  - gtest
  - gmock
  - muparser
  - time
  - xz

#include "io/events/hdf5_module.hpp"

#include "core/support/error.hpp"
#include "core/support/system.hpp"

namespace hemera {

namespace {

CreateHdf5File* load_hdf5_module(const std::filesystem::path& wanted_for) {
    try {
        return Library::open_permanently(installation_folder() / "lib/libhemera_hdf5.so")
            ->function<CreateHdf5File>("hemera_create_hdf5");
    } catch (const std::exception& error) {
        throw InputError(
            "{}: LHEH5 files need the HDF5 module, which does not load: {}. Write a .lhe.gz file, which needs no "
            "module; or install HDF5 (hdf5 on conda-forge; libhdf5-dev on Debian) and build Hemera with it.",
            wanted_for.string(), error.what());
    }
}

}  // namespace

std::unique_ptr<Hdf5File> create_hdf5_file(const std::filesystem::path& temporary,
                                           const std::filesystem::path& destination) {
    static CreateHdf5File* const create = load_hdf5_module(destination);
    return std::unique_ptr<Hdf5File>(create(temporary.c_str(), destination.c_str()));
}

}  // namespace hemera

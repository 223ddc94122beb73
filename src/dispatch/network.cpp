#include "dispatch/network.hpp"

#include "support/error.hpp"
#include "support/system.hpp"
#include "support/text.hpp"

namespace hemera {

namespace {

std::shared_ptr<Library> open_module() {
    try {
        return Library::open_for_good(installation_folder() / "lib/libhemera_mpi.so");
    } catch (const std::runtime_error& error) {
        throw InputError("the MPI module does not load: {}. Install Open MPI, and build Hemera with it.", error.what());
    }
}

}  // namespace

std::string mpi_obstacle() {
    try {
        open_module();
        return "";
    } catch (const InputError& error) {
        return error.what();
    }
}

std::unique_ptr<Network> join_mpi_job() {
    const std::optional<int> launched =
        to_integer(environment(environment("PMI_SIZE").empty() ? "OMPI_COMM_WORLD_SIZE" : "PMI_SIZE"));
    if (environment("HEMERA_MPI") == "0" || launched == 1 || (!launched && environment("PMIX_RANK").empty()))
        return nullptr;
    std::unique_ptr<Network> network(open_module()->function<OpenNetwork>("hemera_open_mpi")());
    if (launched && network->size() != static_cast<std::size_t>(*launched)) {
        network->close();
        throw InputError(
            "{} ranks were started, but this one sees {}. Use the mpirun of the MPI that Hemera was built with.",
            *launched, network->size());
    }
    return network;
}

}  // namespace hemera

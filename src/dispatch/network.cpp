#include "dispatch/network.hpp"

#include <cstdlib>

#include "support/error.hpp"
#include "support/system.hpp"
#include "support/text.hpp"

namespace hemera {

namespace {

std::shared_ptr<Library> open_module() {
    try {
        return Library::open_for_good(installation_folder() / "lib/libhemera_mpi.so");
    } catch (const std::exception& error) {
        throw InputError("the MPI module does not load: {}. Install Open MPI, and build Hemera with it.", error.what());
    }
}

/// Open MPI takes over a second to try the networks, which a job on one machine does not need. The user's choice
/// stands.
void prefer_shared_memory_on_one_node() {
    const std::string ranks = environment("OMPI_COMM_WORLD_SIZE");
    if (ranks.empty() || ranks != environment("OMPI_COMM_WORLD_LOCAL_SIZE")) return;
    if (!environment("OMPI_MCA_pml").empty() || !environment("OMPI_MCA_btl").empty()) return;
    setenv("OMPI_MCA_pml", "ob1", 1);
    setenv("OMPI_MCA_btl", "^tcp,ofi,openib,uct,usnic", 1);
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
    prefer_shared_memory_on_one_node();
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

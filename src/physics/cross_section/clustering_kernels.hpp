// The kernels that cluster the points of a cross section. They run between the collision and all that needs a scale.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "physics/cross_section/cross_section.hpp"

namespace hemera {

struct ClusteringKernels {
    /// The first draws a guide, and the second clusters. There are none if the run needs no clustering.
    std::vector<jit::Kernel> kernels;
    /// The number of columns that they need.
    std::size_t columns = 0;
    std::size_t operations = 0;
};

/// The kernels that cluster, for integrands with the same columns and objects. Those whose objects are of the same
/// kinds differ only in their merger_table(), and so are traced once. Several threads may use this at once.
class SharedClusterings {
  public:
    /// `trace` gives the kernel for these kinds and this table.
    jit::Kernel kernel_for(const std::vector<LineKind>& kinds, const jit::Table& mergers,
                           const std::function<jit::Kernel()>& trace);

  private:
    struct Entry {
        std::once_flag is_traced;
        jit::Kernel kernel;
        jit::Table mergers;
    };

    std::mutex mutex_;
    std::map<std::vector<LineKind>, Entry> entries_;
};

/// The kernels write the clustered scales, alpha_s and the ScaleColumns, and reject the points that fail `xqcut`. Their
/// scratch columns follow those `in_use`, and are free again afterwards.
ClusteringKernels trace_clustering(const Setup& setup, const CrossSection& integrand, const Layout& in_use,
                                   SharedClusterings& shared);

}  // namespace hemera

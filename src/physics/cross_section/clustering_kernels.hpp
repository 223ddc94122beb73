// The kernels that cluster the points of a cross section. They run between the collision and all that needs a scale.
#pragma once

#include "physics/cross_section/cross_section.hpp"

namespace hemera {

struct ClusteringKernels {
    /// The first draws a guide, and the second clusters. There are none if the run needs no clustering.
    std::vector<jit::Kernel> kernels;
    /// The number of columns that they need.
    std::size_t columns = 0;
    std::size_t operations = 0;
};

/// The kernels write the clustered scales, alpha_s and the ScaleColumns, and reject the points that fail `xqcut`. Their
/// scratch columns follow those `in_use`, and are free again afterwards.
ClusteringKernels trace_clustering(const Setup& setup, const CrossSection& integrand, const Layout& in_use);

}  // namespace hemera

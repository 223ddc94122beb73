// Finds the topologies that have the same proxy up to the numbering of their legs, such as those of w+ > u d~ and
// w+ > c s~, or those that lose one or the other quark. They share their searches and their VEGAS grids.
#pragma once

#include "jobs/mem/variables.hpp"

namespace hemera {

struct ProxyClass {
    /// The first topology of the hypothesis that has this proxy.
    std::size_t first_topology;
    /// The topology's legs, in an order in which they correspond to those of all others in the class.
    std::vector<LegIndex> legs;
};

/// Gives the class of each topology.
std::vector<ProxyClass> find_proxy_classes(const Setup& setup, const std::vector<Topology>& topologies,
                                           const std::vector<IntegrationVariables>& variables);

}  // namespace hemera

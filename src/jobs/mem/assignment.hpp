// One way to give an event's objects to the partons of a hypothesis (a jet-parton permutation). A weight is the sum of
// one integral for each assignment.
#pragma once

#include "jobs/mem/hypothesis.hpp"

namespace hemera {

/// For each leg, the index of its object among those of that kind. The entries of unseen legs are 0.
using ObjectOfLeg = std::vector<std::size_t>;

/// Names one proxy of an event: that of a ProxyClass, in one IntegrationRegion, for one set of objects.
struct ProxyName {
    std::size_t first_topology;
    std::size_t region;
    /// The objects, in the order of ProxyClass::legs.
    ObjectOfLeg objects{};

    auto operator<=>(const ProxyName&) const = default;
};

/// A choice of one object for each seen leg of a topology.
struct Assignment {
    std::size_t topology;
    ObjectOfLeg objects;
    /// The constant that multiplies the integral, for each of Hypothesis::estimates(). It holds the probabilities of
    /// the tags, charges and flavours, the topology's multiplicity, the factors of unexplained objects, and the
    /// Jacobians of transfer functions in pT.
    std::vector<double> factors;
    /// The mean of `factors`, which is positive.
    double factor;
    /// The numbers of the MappingInput at each scan point, in the order of its columns. If the scan changes no seen
    /// particle's mass, there is one entry for all points.
    std::vector<std::vector<double>> mapping_inputs;
    /// A copy of `objects` that is sorted within each set of Topology::interchangeable. Assignments with equal keys
    /// have the same proxy, the cheap estimate of the integrand that point_kernel.hpp explains.
    ObjectOfLeg proxy_key;
    /// A copy of `objects` that is sorted within each set of Topology::symmetric. Assignments with equal keys have the
    /// same integrand.
    ObjectOfLeg integrand_key;

    const std::vector<double>& mapping_input(std::size_t point) const {
        return mapping_inputs[std::min(point, mapping_inputs.size() - 1)];
    }
    ProxyName proxy_name(const Hypothesis& hypothesis, std::size_t region) const;
    /// The text for the output table, as in "b=jet2 e+=lepton1 b~=lost".
    std::string text(const Hypothesis& hypothesis) const;
};

}  // namespace hemera

#include "jobs/mem/weight_columns.hpp"

#include <algorithm>

namespace hemera {

namespace {

constexpr ColumnRange given_run_columns =
    ColumnRange::through(lattice_run_columns.first_index, lattice_run_columns.label);

std::size_t most_input_columns(const Hypothesis& hypothesis) {
    std::size_t most = 0;
    for (const Hypothesis::ScanPoint& point : hypothesis.points) {
        for (const Topology& topology : point.topologies)
            most = std::max(most, InputColumns(topology, hypothesis.detectors.size()).size());
    }
    return most;
}

/// A leptonic tau takes four variables, which is the most of any leg, and MET's error takes two. Smeared angles take
/// two more.
std::size_t most_dimensions(const Hypothesis& hypothesis) {
    std::size_t smeared = 0;
    for (const Topology& topology : hypothesis.topologies())
        smeared = std::max(smeared, topology.legs_with_smeared_angles().size());
    return 4 * hypothesis.most_outgoing_legs() + 2 + 2 * smeared;
}

}  // namespace

GivenValues::GivenValues(const Hypothesis& hypothesis, const Assignment& assignment, std::size_t point) {
    const std::vector<double>& input = assignment.mapping_input(point);
    values_.reserve(given_run_columns.size() + input.size() + hypothesis.detectors.size());
    values_.resize(given_run_columns.size());
    values_.insert(values_.end(), input.begin(), input.end());
    for (std::size_t detector = 0; detector < hypothesis.detectors.size(); ++detector)
        values_.push_back(assignment.factors[hypothesis.estimate_at(point, detector)] / assignment.factor);
}

double& GivenValues::operator[](Column column) {
    return values_[given_run_columns.offset_of(column)];
}

WeightColumns::WeightColumns(const Hypothesis& hypothesis)
    : Layout(most_input_columns(hypothesis)),
      kept_values(range(hypothesis.detectors.size())),
      likelihoods(range(hypothesis.detectors.size())),
      bins(range(most_dimensions(hypothesis))),
      all_momenta(range(4 * (Topology::incoming_legs + hypothesis.most_outgoing_legs()))),
      asymmetries(range(hypothesis.detector.has_polarised_taus() ? hypothesis.most_outgoing_legs() : 0)) {
    while (amplitudes.size() < hypothesis.points[0].setup->classes.size())
        amplitudes.push_back({.squared_amplitude = column(), .luminosity = column(), .mirrored_luminosity = column()});
}

MomentaColumns WeightColumns::momenta(std::size_t outgoing_legs) const {
    return {all_momenta.first(), Momenta(Topology::incoming_legs + outgoing_legs)};
}

MomentaColumns WeightColumns::outgoing_momenta(std::size_t outgoing_legs) const {
    return {all_momenta[incoming_momenta().size()], Momenta(outgoing_legs)};
}

}  // namespace hemera

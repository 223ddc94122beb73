// The functions of Hypothesis that set up its parameter scan.
#include <algorithm>
#include <cmath>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "jobs/mem/hypothesis.hpp"
#include "jobs/mem/tau_helicities.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_detectors = 64;
constexpr std::size_t max_scanned_models = 201;
constexpr std::size_t max_estimates = 2048;

/// Whether the topologies of two scan points can share their variables and assignments.
bool are_alike(const Topology& a, const Topology& b) {
    const auto class_of = [](const auto& entry) { return entry.first; };
    return a.names(a.all_legs()) == b.names(b.all_legs()) && a.interchangeable == b.interchangeable &&
           a.symmetric == b.symmetric && std::ranges::equal(a.peaks, b.peaks, {}, &Peak::legs, &Peak::legs) &&
           std::ranges::equal(a.members, b.members, {}, class_of, class_of);
}

/// Whether the masses differ by less than half the resolution with which the topology's objects measure them, so that
/// the peaks of the two integrands overlap.
bool have_near_masses(const Topology& a, const Topology& b) {
    double tolerance = 0;
    for (const LegIndex leg : a.directly_seen_legs())
        tolerance = std::max(tolerance, a.legs[leg].transfer->resolution() / 2);
    const auto are_near = [&](const Particle* first, const Particle* second) {
        return std::abs(first->mass - second->mass) <= tolerance * std::max(std::abs(first->mass), 20.0);
    };
    const auto have_near_poles = [&](const Peak& first, const Peak& second) {
        return std::ranges::equal(first.poles, second.poles, are_near);
    };
    return std::ranges::equal(a.peaks, b.peaks, have_near_poles) &&
           std::ranges::equal(a.legs, b.legs, are_near, &Topology::Leg::particle, &Topology::Leg::particle);
}

/// The topology with each leg's detection mode replaced by the same mode of another detector.
Topology as_seen_by(Topology topology, const Detector& usual, const Detector& other, const ParticleRoles& roles) {
    for (Topology::Leg& leg : topology.legs) {
        const std::vector<DetectionMode> modes = usual.detection_modes(*leg.particle, roles);
        const auto mode = std::ranges::find(modes, leg.signature(), &DetectionMode::signature);
        static_cast<DetectionMode&>(leg) =
            other.detection_modes(*leg.particle, roles).at(static_cast<std::size_t>(mode - modes.begin()));
    }
    return topology;
}

}  // namespace

std::size_t Hypothesis::detector_at(const DetectorParameters& values) {
    const auto found = std::ranges::find(detectors, values, &Detector::parameters);
    if (found != detectors.end()) return static_cast<std::size_t>(found - detectors.begin());
    if (detectors.size() == max_detectors)
        throw InputError("the scan has more than {} settings of the detector. Take fewer.", max_detectors);
    detectors.push_back(varied_detectors_.emplace_back(detector.with_parameters(values)).get());
    return detectors.size() - 1;
}

std::size_t Hypothesis::point_at(Card physics, const std::vector<std::filesystem::path>& pdf_folders,
                                 const std::string& name) {
    Reporter silent;
    auto setup = std::make_unique<Setup>(std::move(physics), pdf_folders, silent);
    const auto is_same = [&](const ScanPoint& point) {
        return point.setup->model.parameters() == setup->model.parameters();
    };
    if (const auto found = std::ranges::find_if(points, is_same); found != points.end())
        return static_cast<std::size_t>(found - points.begin());
    if (points.size() == max_scanned_models)
        throw InputError("the scan has more than {} settings of the model. Take fewer.", max_scanned_models - 1);
    separate_tau_helicities(*setup, detector, visibility.roles);
    ScanPoint added{.setup = std::move(setup), .topologies = {}, .guide = points.size()};
    added.topologies = find_topologies(*added.setup, detector, visibility);
    if (!std::ranges::equal(added.topologies, topologies(), are_alike)) {
        throw InputError(
            "{} has other diagrams or resonances than the card's own parameters. Make it a hypothesis of its own.",
            name);
    }
    for (std::size_t other = points.size(); other-- > 0;) {
        if (points[other].guide == other &&
            std::ranges::equal(points[other].topologies, added.topologies, have_near_masses))
            added.guide = other;
    }
    const auto seen_mass = [](const Topology::Leg& leg) { return leg.transfer ? leg.mass() : 0; };
    scans_seen_masses |= !std::ranges::equal(added.topologies, topologies(), [&](const Topology& a, const Topology& b) {
        return std::ranges::equal(a.legs, b.legs, {}, seen_mass, seen_mass);
    });
    points.push_back(std::move(added));
    return points.size() - 1;
}

void Hypothesis::add_scan(const std::vector<std::filesystem::path>& pdf_folders) {
    std::vector<std::pair<std::size_t, std::size_t>> points_and_detectors;
    std::map<std::map<std::string, double>, std::size_t> known_points;
    for (const HypothesisCard::ScanPoint& scanned : card.scan) {
        Card physics = points[0].setup->card;
        std::map<std::string, double> of_model;
        DetectorParameters of_detector = detector.parameters();
        for (const auto& [name, value] : scanned.parameters) {
            if (const auto own = of_detector.find(lower_case(name)); own != of_detector.end()) {
                own->second = value.number;
                continue;
            }
            physics.model.set(name, value);
            of_model[name] = value.number;
        }
        if (!known_points.contains(of_model))
            known_points[of_model] = point_at(std::move(physics), pdf_folders, card.name + scanned.suffix);
        points_and_detectors.emplace_back(known_points[of_model], detector_at(of_detector));
    }
    if (estimates() > max_estimates) {
        throw InputError(
            "the scan's {} settings of the model and {} of the detector make more than {} combinations. Take fewer.",
            points.size(), detectors.size(), max_estimates);
    }
    for (auto scanned = card.scan.begin(); const auto& [point, setting] : points_and_detectors)
        weights.emplace_back(card.name + scanned++->suffix, estimate_at(point, setting));
    for (ScanPoint& point : points) {
        for (const auto& other : varied_detectors_) {
            std::vector<Topology>& varied = point.varied_topologies.emplace_back();
            for (const Topology& topology : point.topologies)
                varied.push_back(as_seen_by(topology, detector, *other, visibility.roles));
        }
    }
}

}  // namespace hemera

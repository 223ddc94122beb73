// Prepares one hypothesis of the matrix element method: its topologies and their integration variables.
#pragma once

#include "jobs/mem/proxy_classes.hpp"
#include "jobs/mem/weigh_card.hpp"

namespace hemera {

/// A process and the way in which it is seen, at each point of its parameter scan.
struct Hypothesis {
    /// The physics at one set of the model's parameters. All scan points have the same topologies, except for the
    /// masses.
    struct ScanPoint {
        /// The topologies with the detection modes of one of the `detectors`.
        const std::vector<Topology>& seen_by(std::size_t detector) const {
            return detector == 0 ? topologies : varied_topologies[detector - 1];
        }

        std::unique_ptr<const Setup> setup;
        std::vector<Topology> topologies;
        /// The scan point whose search for peaks serves this one too. It is the point itself unless an earlier one has
        /// nearly the same masses.
        std::size_t guide = 0;
        std::vector<std::vector<Topology>> varied_topologies{};
    };

    Hypothesis(const HypothesisCard& given, const Detector& seen_by,
               const std::vector<std::filesystem::path>& pdf_folders, Reporter& reporter);

    /// The topologies at the card's own parameters.
    const std::vector<Topology>& topologies() const { return points[0].topologies; }
    /// The number of outgoing legs in the longest final state.
    std::size_t most_outgoing_legs() const;
    /// An event's weight is estimated for each scan point with each detector.
    std::size_t estimates() const { return points.size() * detectors.size(); }
    std::size_t estimate_at(std::size_t point, std::size_t detector_index) const {
        return point * detectors.size() + detector_index;
    }

    const HypothesisCard& card;
    const Detector& detector;
    Visibility visibility;
    /// The first point has the card's own parameters.
    std::vector<ScanPoint> points;
    /// The detector at each setting of its parameters that the scan has. The first is the card's own.
    std::vector<const Detector*> detectors;
    /// The name of each weight's output column, with its index among the estimates().
    std::vector<std::pair<std::string, std::size_t>> weights;
    /// The chosen variables of each topology. All scan points share them.
    std::vector<IntegrationVariables> variables;
    /// For each topology, the number of narrow factors that none of its variables follows.
    std::vector<std::size_t> missed_factors;
    std::vector<ProxyClass> proxy_classes;
    bool scans_seen_masses = false;
    /// Whether the process has electrons or muons without their counterparts of the other flavour. Its leptons then
    /// stand for either flavour, in the events that it could not give otherwise.
    bool leptons_may_stand_in = false;

  private:
    void add_scan(const std::vector<std::filesystem::path>& pdf_folders);
    /// The next two functions give the index of a scan point or of a detector, which they add if it is new.
    std::size_t point_at(Card physics, const std::vector<std::filesystem::path>& pdf_folders, const std::string& name);
    std::size_t detector_at(const DetectorParameters& values);

    std::vector<std::unique_ptr<const Detector>> varied_detectors_;
};

}  // namespace hemera

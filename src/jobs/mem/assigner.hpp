// Makes the assignments of one event's objects to the legs of one topology.
#pragma once

#include "jobs/mem/assignment.hpp"
#include "jobs/mem/mapping_input.hpp"
#include "jobs/mem/observed_event.hpp"

namespace hemera {

/// The factor of each object that no particle explains, indexed by detector, then by kind, and then by object.
using ExtraFactors = std::vector<std::vector<std::vector<double>>>;

ExtraFactors extra_factors_of(const Hypothesis& hypothesis, const ObservedEvent& event);

/// Whether an electron may go to a muon's leg, and the reverse.
enum class LeptonFlavours : std::uint8_t { kept, exchanged };

/// Knows what each object would mean for each leg. The arguments of its constructor must outlive it.
class Assigner {
  public:
    /// What it means for a leg to get one object.
    struct Pairing {
        /// Whether the object's charge and flavour fit the leg.
        bool is_allowed = false;
        /// The probability of the object's charge, flavour and tag, for each detector.
        std::vector<double> labels{};
        /// Where to look for the true energy, for each entry of Assignment::mapping_inputs.
        std::vector<std::optional<TransferFunction::Guide>> guides{};
    };

    Assigner(const Hypothesis& hypothesis, std::size_t topology, const ObservedEvent& event, const ExtraFactors& extras,
             LeptonFlavours flavours);

    static bool has_enough_objects(const Topology& topology, const ObservedEvent& event);

    const Hypothesis& hypothesis() const { return hypothesis_; }
    std::size_t index() const { return index_; }
    const Topology& topology() const { return topology_; }
    /// One entry for each object that a seen leg may get.
    const std::vector<Pairing>& pairings(LegIndex leg) const { return pairings_[leg]; }
    const ObservedEvent::Measured& measured(LegIndex leg, std::size_t object) const {
        return event_.objects[topology_.legs[leg].kind][object];
    }
    /// The greatest factor that the object gets under any detector, if it is not assigned.
    double greatest_extra_factor(LegIndex leg, std::size_t object) const;

    /// The possible assignments that have this Assignment::proxy_key.
    std::vector<Assignment> with_key(const ObjectOfLeg& proxy_key);
    /// The number of assignments that with_key() has tried, including those that it found impossible.
    double tried() const { return tried_; }
    /// Why with_key() last found an assignment impossible, unless that was for its labels.
    std::optional<WeightStatus> fault() const { return fault_; }

  private:
    Pairing pair(LegIndex leg, std::size_t object, LeptonFlavours flavours) const;
    /// The mass of what the detector sees, which is the leg itself or a tau's visible product.
    double seen_mass(std::size_t point, LegIndex leg, std::size_t object) const;
    /// Steps to the next order of the objects within the interchangeable sets. It returns false after the last.
    bool next_order(ObjectOfLeg& objects) const;
    bool is_allowed(const ObjectOfLeg& objects) const;
    bool is_used(const ObjectOfLeg& objects, std::size_t kind, std::size_t object) const;
    bool has_guides(std::size_t input, const ObjectOfLeg& objects) const;
    std::vector<double> factors_of(const ObjectOfLeg& objects) const;
    bool is_within_reach(const ObjectOfLeg& objects) const;
    ObjectOfLeg sorted_within(const std::vector<LegSet>& sets, ObjectOfLeg objects) const;
    std::vector<double> mapping_input(std::size_t input, const ObjectOfLeg& objects,
                                      const ObjectOfLeg& proxy_key) const;
    TotalPt total_pt(const ObjectOfLeg& objects) const;
    LegMeasurements measurements_of(std::size_t input, const ObjectOfLeg& objects) const;
    LegMeasurement measurement_of(std::size_t input, LegIndex leg, std::size_t object) const;

    const Hypothesis& hypothesis_;
    std::size_t index_;
    const Topology& topology_;
    const ObservedEvent& event_;
    const ExtraFactors& extras_;
    LegSet seen_;
    /// The length of Assignment::mapping_inputs.
    std::size_t inputs_;
    /// The pairings are indexed by leg, and then by object.
    std::vector<std::vector<Pairing>> pairings_;
    double tried_ = 0;
    std::optional<WeightStatus> fault_;
};

}  // namespace hemera

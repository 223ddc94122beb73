// Lists the assignments of objects to particles for a fully measured hypothesis, in which every particle is an exact
// object. Each assignment is then a single point of phase space, so this must be quick.
#pragma once

#include "jobs/mem/hypothesis.hpp"
#include "jobs/mem/observed_event.hpp"

namespace hemera {

struct ExactAssignment {
    /// The event's index in its work item.
    std::size_t event;
    /// The constant that multiplies the integrand: the probabilities of the objects' labels, the topology's
    /// multiplicity, and the factors of unexplained objects.
    double factor;
    /// For each leg, the index of its object among those of that kind.
    std::array<std::uint8_t, LegSet::capacity> objects;
};

/// The assignments of each topology.
using ExactAssignments = std::vector<std::vector<ExactAssignment>>;

/// A depth-first search over the legs of each topology. One object serves many events in turn.
class ExactAssigner {
  public:
    /// An event that has more assignments than this gets no weight.
    static constexpr std::size_t most = 100000;

    explicit ExactAssigner(const Hypothesis& hypothesis);

    /// Appends the assignments of the event at that index. If it has none, the status gives the reason.
    WeightStatus add(const ObservedEvent& event, std::size_t index, ExactAssignments& all);

  private:
    /// Bit i stands for the object at index i of a kind.
    using ObjectSet = std::uint32_t;
    static_assert(ObjectKind::most_candidates <= 32);

    /// The objects that a leg may take, and what each adds to the factor of an assignment.
    struct LegChoices {
        ObjectSet possible;
        std::array<double, ObjectKind::most_candidates> factors;
    };

    std::size_t candidates(std::size_t kind) const;
    bool has_enough_objects(std::size_t topology) const;
    /// Fills `choices_` from the charges and flavours, and returns false if some leg has no possible object.
    bool find_possible_objects(std::size_t topology, bool keeps_flavours);
    void complete_factors();
    WeightStatus search(bool keeps_flavours, ExactAssignments& all);
    void assign(std::size_t leg, double factor);
    void finish(double factor);

    const Hypothesis& hypothesis_;
    /// The number of legs of each kind, indexed by topology and then by kind.
    std::vector<std::vector<std::size_t>> legs_of_kind_;
    /// The probabilities that a leg gives an object of each charge and flavour, if leptons keep their flavours and if
    /// they stand in for each other.
    struct Identities {
        std::array<double, 9> kept;
        std::array<double, 9> exchanged;
    };
    /// These are indexed by topology and then by leg.
    std::vector<std::vector<Identities>> identities_;

    const ObservedEvent* event_ = nullptr;
    /// For each kind, the place of each candidate object in the arrays of Identities.
    std::vector<std::array<std::size_t, ObjectKind::most_candidates>> object_identities_;
    const Topology* topology_ = nullptr;
    std::vector<ExactAssignment>* list_ = nullptr;
    /// There is one entry for each leg.
    std::vector<LegChoices> choices_;
    /// For each kind of object, the candidates that are taken.
    std::vector<ObjectSet> used_;
    ExactAssignment next_{};
    /// The number of complete assignments that the search has reached in this event, including the impossible ones.
    std::size_t visited_ = 0;
    bool has_energy_below_mass_ = false;
};

}  // namespace hemera

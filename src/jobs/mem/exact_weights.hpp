// The weights of many events under one fully measured hypothesis (see exact_programs.hpp). All their assignments to one
// topology share a sweep.
#pragma once

#include "jobs/mem/event_integral.hpp"
#include "jobs/mem/exact_assignments.hpp"
#include "jobs/mem/exact_programs.hpp"

namespace hemera {

/// The caller alternates plan() and take(), as with an EventIntegral. The events must outlive this object.
class ExactWeights {
  public:
    ExactWeights(const OutputCard& output, const Hypothesis& hypothesis, const ExactPrograms& programs,
                 std::span<const ObservedEvent> events);

    /// Appends the sweeps of the next events. It appends none when all have their weights.
    void plan(std::vector<Sweep>& sweeps);
    /// Takes the results of the sweeps that plan() last appended, and removes these from the front of `sweeps`.
    void take(std::span<const Sweep>& sweeps);
    /// Appends the finished Weight of the event at that index, as put() does.
    void put_result(std::size_t event, Bytes& bytes);

  private:
    /// What the assignments of an event have shown, besides its weights.
    struct Findings {
        bool is_within_bounds = false;
        double best_density = 0;
    };

    std::size_t list_assignments();
    void add_given(const Topology& topology, const ExactAssignment& assignment, std::vector<double>& given) const;
    /// Takes the rows of one assignment, of which there is one for each order of the beams.
    void take(std::size_t scan_point, std::size_t topology, const ExactAssignment& assignment,
              std::span<const double> rows);
    void add_to_ranking(Weight& weight, std::size_t topology, const ExactAssignment& assignment, double value) const;
    std::string text_of(std::size_t topology, const ExactAssignment& assignment) const;
    void set_status(std::size_t event);
    /// The event's weight at each scan point.
    std::span<double> values_of(std::size_t event);

    const OutputCard& output_;
    const Hypothesis& hypothesis_;
    const ExactPrograms& programs_;
    std::span<const ObservedEvent> events_;
    bool uses_met_;
    ExactAssigner assigner_;
    /// The assignments of the events that are planned and not yet taken.
    ExactAssignments assignments_;
    /// Each event that has been planned has a weight here. Its estimates are in `values_`, which saves an allocation.
    std::vector<Weight> weights_;
    std::vector<double> values_;
    std::vector<Estimate> spare_estimates_;
    std::vector<Findings> findings_;
    std::size_t events_taken_ = 0;
};

}  // namespace hemera

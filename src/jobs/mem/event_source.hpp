// Reads the events that `weigh` gets, builds their objects and MET, and applies the card's selection.
#pragma once

#include "jobs/mem/copied_columns.hpp"
#include "jobs/mem/generated_particles.hpp"
#include "jobs/mem/observed_event.hpp"
#include "jobs/mem/weigh_card.hpp"

namespace hemera {

/// This field marks a file from `smear`, and holds the version of its format.
constexpr const char* smeared_marker = "hemera_smeared";
constexpr int smeared_version = 1;
/// This field counts the events that were tried for a row. A sample's cross section is the sum of its weights over the
/// sum of its trials.
constexpr const char* trials_field = "trials";

/// Gives a row for every entry of a file in turn, whether or not its event can be weighed.
class EventSource {
  public:
    struct Row {
        WeightStatus status = WeightStatus::ok;
        /// If the event is unusable, this says where it is and what is wrong with it.
        std::string fault{};
        /// The values of own_fields().
        std::vector<Cell> cells{};
        /// The event is filled in only if the status is ok.
        ObservedEvent event{};
    };

    EventSource(const TableSource& source, const WeighCard& card, const Model& model, const Detector& detector,
                Reporter& reporter);

    /// The output columns that come from the input: first the copied fields, and then the card's observables.
    std::vector<Field> own_fields() const;
    std::optional<Row> next();
    double fraction_read() const { return table_->fraction_read(); }

  private:
    void map_branches(const Entry* branches, Reporter& reporter);
    std::vector<Cell> observables_of(const RecoEvent& reco) const;
    // The next five functions throw an UnusableEvent if the present entry cannot be weighed.
    RecoEvent read_reco_event() const;
    RecoEvent event_of_particles() const;
    void add_objects(const ObjectKind& kind, const Quantities& quantities, std::vector<RecoObject>& objects) const;
    void add_met(RecoEvent& reco) const;
    double value(const Quantity& quantity, std::size_t index) const;

    const Detector& detector_;
    std::unique_ptr<TableReader> table_;
    FieldChoice fields_;
    std::optional<std::size_t> smeared_slot_;
    std::optional<GeneratedParticles> generated_;
    /// For each kind of object, the collections that it is read from.
    std::vector<std::vector<Quantities>> collections_;
    Quantities met_;
    std::vector<Quantity> required_;
    std::optional<CopiedColumns> copied_;
    std::vector<std::pair<std::string, jit::ParsedFormula>> observables_;
    TableEntry entry_;
    /// The number of the next entry, counted over all files.
    std::uint64_t entries_;
};

}  // namespace hemera

// Reads the events that `weigh` gets, builds their objects and MET, and applies the card's selection.
#pragma once

#include "jobs/mem/collection_reader.hpp"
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

    /// Without `weights_use_met`, the file needs a MET only if the card names it elsewhere.
    EventSource(const TableSource& source, const WeighCard& card, const Model& model, const Detector& detector,
                Reporter& reporter, bool weights_use_met = true);

    /// The output columns that come from the input: first the copied fields, and then the card's observables.
    std::vector<Field> own_fields() const;
    std::optional<Row> next();
    double fraction_read() const { return table_->fraction_read(); }

  private:
    void map_branches(const Entry* branches, bool needs_met, Reporter& reporter);
    void add_observables(std::vector<Cell>& cells) const;
    // The next three functions throw an UnusableEvent if the present entry is faulty.
    bool read_and_select(RecoEvent& reco);
    void add_particles(RecoEvent& reco);
    void add_met(RecoEvent& reco) const;

    const Detector& detector_;
    std::unique_ptr<TableReader> table_;
    FieldChoice fields_;
    std::optional<std::size_t> smeared_slot_;
    std::optional<GeneratedParticles> generated_;
    /// How each species of generated particle is seen, unless it is a fake.
    std::map<const Particle*, DetectionMode> genuine_modes_;
    /// For each kind of object, the collections that it is read from.
    std::vector<std::vector<CollectionReader>> collections_;
    Quantities met_;
    std::vector<Quantity> required_;
    std::optional<CopiedColumns> copied_;
    std::vector<std::pair<std::string, jit::ParsedFormula>> observables_;
    /// The next two members hold the present entry. They are kept between entries, to reuse their memory.
    TableEntry entry_;
    RecoEvent reco_;
    /// The number of the next entry, counted over all files.
    std::uint64_t entries_;
};

}  // namespace hemera

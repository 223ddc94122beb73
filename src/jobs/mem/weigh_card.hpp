// Reads the card of `weigh` and `smear`: its hypotheses, accuracy and output.
#pragma once

#include "physics/collider/card.hpp"
#include "physics/detector/detector.hpp"

namespace hemera {

/// One table [hypothesis.NAME].
struct HypothesisCard {
    /// The parameters of one scan point, and the suffix of its output columns.
    struct ScanPoint {
        std::map<std::string, ModelChoice::Value> parameters;
        std::string suffix;
    };

    /// Which particles become which objects, once `objects` and `fakes` are applied to the detector's usual choice.
    ParticleRoles roles(const Detector& detector, const ParticleNames& names) const;

    std::string name;
    /// Where the table stands in the card, for messages.
    std::string place;
    /// The process, with the card's model, collider and cuts.
    Card physics;
    /// The next three tables have a key for each kind of object. `objects` gives the kind's particles, if these are not
    /// the usual ones. `fakes` says how many of its objects are fakes, and `lost` how many may be lost.
    std::optional<Entry> objects{};
    std::optional<Entry> fakes{};
    std::optional<Entry> lost{};
    /// The resonances that are in the narrow-width approximation.
    std::optional<Entry> narrow{};
    /// The mass parameter that each event sets to the invariant mass of its resonance.
    std::optional<Entry> follow{};
    std::vector<ScanPoint> scan{};
    /// If the scan is a grid, these are the values of each of its parameters.
    std::vector<std::vector<double>> grid_axes{};
    /// The choice of integration variables to take, where 0 is the best.
    std::size_t variables = 0;
    /// Whether the weight is the mean over the assignments, as in MoMEMta, and not their sum.
    bool is_mean_of_assignments = false;
};

/// The table [output], which adds columns to the table of weights.
struct OutputCard {
    /// The names of the input's fields that are copied.
    std::vector<Entry> copied;
    /// The number of leading assignments that are written with their weights.
    std::size_t assignments = 0;
    bool has_momenta = false;
    std::vector<std::pair<std::string, UserFormula>> observables;
    std::vector<std::pair<std::string, UserFormula>> ratios;
};

/// The whole card, with the overrides from the command line applied.
struct WeighCard {
    WeighCard(const std::filesystem::path& path, const std::vector<Override>& overrides);

    const HypothesisCard& hypothesis(const std::string& name) const;
    void refuse_to_replace_input(const std::filesystem::path& output_file,
                                 const std::vector<std::filesystem::path>& events) const;

    std::filesystem::path file;
    /// The whole card. The detector and the event source read their own keys from it.
    Entry all;
    /// The settings that all hypotheses start from. They have no process.
    Card physics;
    std::vector<HypothesisCard> hypotheses;
    double accuracy = 0.01;
    double most_evaluations = 2e7;
    /// The accuracy of the accepted cross sections, if the weights are divided by them.
    std::optional<double> normalisation;
    OutputCard output;
};

/// Turns one hypothesis of a card into a card for `generate`.
Card card_to_generate(const std::filesystem::path& path, const std::string& hypothesis,
                      const std::vector<Override>& overrides);

}  // namespace hemera

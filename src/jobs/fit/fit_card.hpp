// Reads the card of `hemera fit`: its parameters, samples and options. DensityReader reads the densities.
#pragma once

#include <cmath>
#include <optional>

#include "core/support/item_random.hpp"
#include "io/toml/entry.hpp"
#include "jobs/fit/error_requests.hpp"
#include "numerics/density/scoped_formula.hpp"

namespace hemera {

struct FitParameter {
    /// An outside measurement of the parameter, which multiplies the likelihood by a Gaussian.
    struct Constraint {
        /// Draws the mean anew, as another such measurement of `truth` would find it.
        void measure(double truth, ItemRandom& random);

        double mean;
        double sigma;
    };

    std::string name;
    /// The file and line that define the parameter, for messages.
    std::string place;
    double value = 0;
    /// A first guess of the parameter's error.
    double step = 0;
    double low = -HUGE_VAL;
    double high = HUGE_VAL;
    bool is_fixed = false;
    std::optional<Constraint> constraint{};
};

/// A formula of the parameters, and of the derived parameters before it.
struct DerivedParameter {
    std::string name;
    ScopedFormula formula;
};

/// One data set and its density. A simultaneous fit has several.
struct SampleCard {
    /// The name under [samples]. It is empty if the card has no such table.
    std::string name;
    /// The card's entry that names the sample's density.
    std::optional<Entry> density{};
    /// The sample's own data, which replace those given to the command.
    std::optional<std::filesystem::path> file{};
    std::string tree{};
    std::optional<UserFormula> weight{};
    std::vector<UserFormula> selection{};
    /// In a calibration, the number that identifies a generated event. It becomes the last of the model's columns.
    std::optional<UserFormula> key{};
    /// Whether the likelihood is that of bins. `counts` and `histogram` imply it.
    bool is_binned = false;
    /// Whether each row is the centre of a bin, and `weight` is the number of its events.
    bool has_counts = false;
    /// The data as a histogram: a table that names or holds one, or the name of one in the sample's ROOT file.
    std::optional<Entry> histogram{};
};

/// The handlers of the keys that describe a sample. They refer to `sample`.
Entry::Handlers keys_of(SampleCard& sample);

struct FitCard {
    FitCard(const std::filesystem::path& path, const std::vector<Override>& overrides);

    /// The index of the parameter of that name, unless there is none or it is fixed.
    std::optional<std::size_t> free_parameter(std::string_view name) const;
    /// Appends the values of the derived parameters to those of the parameters.
    Reals with_derived(Reals values) const;
    /// Marks the parameters that marked derived ones depend on. The list is in the order of with_derived().
    std::vector<bool> with_sources(std::vector<bool> is_used) const;
    /// With fewer events, the scatter of their scores is too uncertain to give the errors.
    std::size_t fewest_events_for_sandwich() const;

    std::filesystem::path file;
    /// The whole card, from which the densities and observables are read later.
    Entry all;
    std::vector<FitParameter> parameters;
    std::vector<DerivedParameter> derived;
    std::vector<SampleCard> samples;
    /// The stored calibration that the fit applies.
    std::optional<std::filesystem::path> calibration;
    ErrorRequests errors;
    /// The number of further fits from other starts.
    std::size_t restarts = 0;
    bool wants_goodness = false;
    std::uint64_t seed = 1;
    std::size_t toys = 0;
    /// The number of events in each sample of a toy, unless the sample's density is extended.
    std::optional<std::size_t> toy_events;
};

}  // namespace hemera

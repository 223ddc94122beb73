// The results of the derivation: pieces of a card, and the checks of how well they describe the held-out events.
#pragma once

#include <algorithm>
#include <numeric>

#include "io/plots/figure.hpp"
#include "physics/derivation/maximise.hpp"
#include "physics/derivation/truth_event.hpp"

namespace hemera::derivation {

/// A histogram of entries, beside what the fit expects of the same entries. The outer bins take all that lies beyond.
class Comparison {
  public:
    Comparison(std::string x_label, Numbers edges);
    /// Equal bins over the range that holds nearly all of the values.
    static Comparison across(std::string x_label, const Numbers& values, std::size_t bins);

    void observe(double x, double weight) { observed_[bin_of(x)] += weight; }
    /// Adds an entry that lies in some bin. `share_above` is its probability to lie above a value.
    void expect(const std::function<double(double)>& share_above, double weight);
    /// Adds a Poisson count of this mean at x.
    void expect_count(double x, double mean, double weight);
    /// Adds a trial at x with this chance of success. The panel then shows the share of successes.
    void expect_trial(double x, double chance, double weight);

    /// Adds Pearson's chi-squared and its number of terms. Neighbouring bins are merged until five entries are
    /// expected.
    void add_chi2(double& chi2, std::size_t& terms) const;
    Figure::Panel panel(const std::string& title) const;

  private:
    std::size_t bin_of(double x) const;

    std::string x_label_;
    Numbers edges_;
    Numbers observed_;
    Numbers expected_;
    Numbers variance_;
    Numbers trials_;
    /// The variance that unweighted entries would have.
    Numbers counts_;
};

/// One fit, and how well it does.
struct Check {
    void add(const Comparison& comparison, const std::string& detail = "");

    /// What was fitted, such as "jet transfer, b", and the form that the fit has taken.
    std::string name;
    std::string form;
    std::size_t entries = 0;
    /// The number of entries in the test, and its result.
    std::size_t tested = 0;
    double chi2 = 0;
    std::size_t dof = 0;
    std::vector<Figure::Panel> panels{};
};

/// One key of the table of an object or of [met].
struct Piece {
    std::string key;
    /// Whole lines of TOML: either "key = value", or tables with their headings.
    std::string text;
    std::vector<Check> checks{};
};

/// The entries of one fit, each of which has a member `usage`.
template <class Item>
struct Sample {
    void add(const Item& item) {
        (item.usage.is_held_out ? held_out : fitted).push_back(item);
        if (!item.usage.is_held_out) weights.push_back(item.usage.weight);
    }
    template <class Condition>
    Sample where(const Condition& holds) const {
        Sample part;
        part.tests_itself = tests_itself;
        for (const std::vector<Item>* items : {&fitted, &held_out}) {
            for (const Item& item : *items) {
                if (holds(item)) part.add(item);
            }
        }
        return part;
    }
    /// Some quantity of each fitted entry.
    template <class Quantity>
    Numbers values(const Quantity& quantity) const {
        Numbers all(fitted.size());
        std::ranges::transform(fitted, all.begin(), quantity);
        return all;
    }
    double weight() const { return std::accumulate(weights.begin(), weights.end(), 0.0); }
    /// The effective number of fitted entries.
    double size() const { return effective_entries(weights) + 1e-6; }
    /// The same as a whole number, for messages.
    long count() const { return std::lround(std::floor(size())); }
    const std::vector<Item>& tested() const { return tests_itself ? fitted : held_out; }
    Check check(std::string name, std::string form) const {
        return {std::move(name), std::move(form), fitted.size(), tested().size()};
    }

    /// If no event at all is held out, the fitted entries serve for the test.
    bool tests_itself = false;
    std::vector<Item> fitted{};
    std::vector<Item> held_out{};
    Numbers weights{};
};

/// What all fits work on.
struct Simulation {
    template <class Item>
    Sample<Item> new_sample() const {
        return {.tests_itself = !has_held_out};
    }

    const Detector& detector;
    std::vector<TruthEvent> events{};
    bool has_held_out = true;
};

/// Writes " + 2.5*pt" or " - 2.5*pt", with four digits.
std::string signed_term(double coefficient, std::string_view factor);
/// Rounds to so many significant digits.
double rounded(double value, int digits);

}  // namespace hemera::derivation

// Fits a probability, such as a tag rate or an efficiency, as a logistic function of pT and eta.
#pragma once

#include "physics/derivation/piece.hpp"

namespace hemera::derivation {

inline double logistic(double x) {
    return 1 / (1 + std::exp(-x));
}

struct Trial {
    /// The chance of a success at this rate, among the outcomes with which the event is selected.
    double chance(double rate) const { return rate * selected / (rate * selected + 1 - rate * accepted); }

    JetFlavour flavour;
    double pt;
    double eta;
    bool is_success;
    Usage usage;
    /// For an efficiency, these are the chances that an object which exists gives a selected event, and that it is
    /// accepted at all. One that is not accepted looks like a failure.
    double selected = 1;
    double accepted = 1;
};

/// The log-odds are a sum of some of 1, s, s^2 and eta^2, where s = pT / (pT + typical pT). The rate is thus a
/// probability everywhere. It stays level above a pT at which the trials run out.
struct Rate {
    double at(double pt, double eta) const;
    /// A number, or a formula in quotes.
    std::string as_value() const;
    Check check(const Sample<Trial>& trials, const std::string& name, const std::string& x_label) const;

    double typical_pt = 1;
    double most_pt = 1;
    std::array<double, 4> coefficients{};
};

constexpr double least_rate_entries = 10;

/// Takes those terms that the trials support.
Rate fit_rate(const Sample<Trial>& trials);

/// Charm gets a rate of its own if that is allowed and it has enough trials, and else joins `other`.
class RatesByFlavour {
  public:
    RatesByFlavour(const Sample<Trial>& trials, bool may_split_charm, const std::string& name,
                   const std::string& x_label);

    double at(JetFlavour flavour, double pt, double eta) const;
    Piece piece(const std::string& key, const std::string& object) const;

  private:
    std::map<JetFlavour, Rate> rates_;
    std::vector<Check> checks_;
};

std::string_view key_of(JetFlavour flavour);

}  // namespace hemera::derivation

// Derives the tag rates of one kind of object, the spectra of its tag scores, and the b quarks' share of its radiation.
#pragma once

#include "core/support/reporter.hpp"
#include "physics/derivation/rate_fit.hpp"

namespace hemera::derivation {

class TagFit {
  public:
    /// With `keeps_rates`, the card's own rates stay in force. They also do if there are too few entries.
    TagFit(const Simulation& simulation, std::size_t kind, bool keeps_rates, Reporter& reporter);

    double rate(JetFlavour flavour, double pt, double eta) const;
    double rate_of_radiation(double pt, double eta) const;
    /// The share of b quarks that explains the tags of the extra objects. It is absent if it cannot be measured.
    std::optional<double> radiated_b_share() const { return b_share_; }
    std::optional<Piece> rates() const;
    /// Histograms of the scores, which are read if the kind has `tag_scores`. The tag is score > cut.
    std::optional<Piece> scores(double cut) const;

  private:
    /// An object with its parton's flavour. One that has no parton is extra.
    struct Tagged {
        Trial trial;
        double score;
        bool is_extra;
        /// Whether the event would also be selected with the other tag.
        bool is_free;
        Usage usage;
    };

    void collect(const Simulation& simulation, std::size_t kind);
    Sample<Trial> free_trials(const std::function<bool(const Tagged&)>& counts) const;
    void fit_b_share();
    Numbers score_edges(double cut) const;
    void add_scores(JetFlavour flavour, const Sample<Tagged>& sample, const Numbers& edges, double cut,
                    Piece& piece) const;

    const ObjectKind& kind_;
    Sample<Tagged> objects_;
    /// If the hard process has too few light partons, the extra objects stand in for them.
    bool extras_are_light_ = false;
    std::optional<RatesByFlavour> rates_;
    std::optional<double> b_share_;
};

}  // namespace hemera::derivation

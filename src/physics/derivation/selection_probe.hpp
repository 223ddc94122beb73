// Finds what else could have happened to one object while its event stayed selected. A file holds only selected events,
// so each likelihood is normalised over just those outcomes, with the rest of the event held fixed (a
// pseudo-likelihood).
#pragma once

#include "physics/derivation/piece.hpp"

namespace hemera::derivation {

/// The probability that an event is selected, as a step function of one positive quantity, such as an object's pT.
class Window {
  public:
    /// Sets the value from `edge` upwards. The edges must come in rising order.
    void set_from(double edge, double value);
    double at(double x) const;
    Numbers edges() const;
    Window scaled(double factor) const;
    /// The integral of the window times a density, from `least` upwards. `survival` is the density's integral above x.
    template <class Survival>
    double integral(const Survival& survival, double least = 0) const {
        double sum = 0;
        for (const Step& step : steps_) sum += step.rise * survival(std::max(step.edge, least));
        return sum;
    }

  private:
    struct Step {
        double edge;
        double rise;
    };

    std::vector<Step> steps_;
};

/// How MET follows the objects, as the table [met] says.
struct MetConvention {
    /// What a parton adds to MET. The object is null if the parton is lost.
    Vector share_of(const Parton& parton, const RecoObject* object) const;

    bool is_balance = true;
    bool includes_lost = true;
};

/// A massless object of that pT and direction.
RecoObject object_along(double pt, double eta, double phi);

class SelectionProbe {
  public:
    explicit SelectionProbe(const Detector& detector) : detector_(detector) {}

    bool is_selected(RecoEvent reco) const { return detector_.select(reco).is(true); }
    /// Whether the object would be accepted beside the event's others.
    bool is_accepted(const RecoEvent& reco, std::size_t kind, const RecoObject& object) const;
    /// Whether the object would be accepted, and the event selected with it.
    bool is_selected_with(const RecoEvent& reco, std::size_t kind, const RecoObject& object) const;
    /// Whether the event would be selected if this object had the other tag.
    bool has_free_tag(const RecoEvent& reco, std::size_t kind, std::size_t index) const;
    /// Finds where a condition on the pT holds. It is tried at the given values, and bisected where it changes.
    Window window(const std::function<bool(double)>& holds, Numbers trials);

  private:
    double edge_between(const std::function<bool(double)>& holds, double low, double high, bool holds_below);

    const Detector& detector_;
    /// A few thresholds recur in all events, so the latest ones are tried before a bisection.
    Numbers known_edges_;
};

RecoEvent without_object(RecoEvent reco, std::size_t kind, std::size_t index);

/// What became of one parton, and what else could have.
struct Outcome {
    int pdg;
    double pt;
    double eta;
    /// The variance of the true pT, from the error of the event's boost.
    double pt_variance;
    /// The object's pT, if the parton has one. This and the windows are divided by the kind's energy scale.
    std::optional<double> measured{};
    /// As functions of the measured pT: whether the object is accepted, and the chance that the event is then selected.
    Window accepted{};
    Window selected{};
    bool may_be_lost = false;
    Usage usage{};
};

/// The probability of a tag, given the particle and the measured pT and eta.
using TagRate = std::function<double(int pdg, double pt, double eta)>;

/// The outcomes of all partons of one kind that point into the acceptance. `tag_rate` is empty if there are no tags.
Sample<Outcome> outcomes_of(const Simulation& simulation, std::size_t kind, const MetConvention& met,
                            const TagRate& tag_rate);

}  // namespace hemera::derivation

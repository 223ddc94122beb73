// The interface of the probability densities that a fit can use. To add a density of one observable, see shape.hpp.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "io/toml/entry.hpp"
#include "numerics/density/traced_integrals.hpp"

namespace hemera {

/// The places where a density may be sharply peaked. Toys and plots put extra points there, since evenly spread points
/// would miss a narrow peak.
struct NarrowFeatures {
    struct Peak {
        /// The column of the observable along which the peak lies.
        std::size_t column;
        /// The columns that the centre and the width depend on, such as a resolution for each event.
        std::set<std::size_t> given;
        std::function<Real(Scope&)> centre;
        std::function<Real(Scope&)> width;
        /// Whether the peak falls ever faster with the distance, as a Gaussian does and a power law does not.
        bool has_gaussian_tails = false;
    };
    /// The distribution of one observable as a histogram, with any normalisation.
    struct Histogram {
        std::size_t column;
        std::vector<double> edges;
        std::vector<double> contents;
        /// Whether the density itself jumps at the edges.
        bool has_steps = false;
    };

    std::vector<Peak> peaks;
    std::vector<Histogram> histograms;
};

/// A probability density, normalised over the part of its observables' ranges that the sample's `select` leaves.
/// Its functions are traced, so a fit gets their gradient by automatic differentiation.
class Density {
  public:
    /// One term of a sum: the name that the card gives it, its share of the events, and its own normalised density.
    struct Part {
        Scaled term() const { return Scaled{share} * density; }

        std::string name;
        Real share;
        Scaled density;
    };
    using Parts = std::vector<Part>;
    /// What a template of limited size adds to a bin: its share of all events, and the number of unweighted simulated
    /// events that its content there is worth. That number is 0 if the content has no error.
    struct Simulated {
        Real share;
        Real worth;
    };
    /// An interval on which a density of one observable is flat.
    struct Step {
        Interval interval;
        Real height;
    };

    /// `table` is the density's entry in the card. It is refused if it has any key other than `shape` and `keys`.
    Density(const Entry& table, std::vector<std::string> keys);
    virtual ~Density() = default;

    /// The normalised density at the event and the parameters of `scope`.
    virtual Scaled at(Scope& scope) const = 0;
    Real value(Scope& scope) const { return at(scope).value(); }
    virtual Real log_value(Scope& scope) const { return at(scope).log_value(); }
    /// The expected number of events. Only the density of an extended fit has one.
    virtual std::optional<Real> expected(Scope& /*scope*/) const { return std::nullopt; }
    /// The terms of the outermost sum, which a plot shows as separate curves. The list is empty if there is no sum.
    virtual Parts parts(Scope& /*scope*/) const { return {}; }

    /// The integral of the density over a bin, which may lie outside the selected ranges.
    virtual Scaled share_in(Scope& scope, const Bin& bin) const;
    /// The same for one of the parts(), including its share.
    virtual Scaled part_in(Scope& scope, const Bin& bin, std::size_t part) const;
    /// Whether those two are exact and cheap for a bin of any size.
    virtual bool has_closed_integral() const { return false; }
    /// The integral over a region, of the density or of one of its parts. The density must not be conditional.
    Real share_of(Scope& scope, Scope::Key key, const Region& region, std::optional<std::size_t> part = {}) const;
    /// The templates with statistical errors that the density is a sum of.
    virtual std::vector<Simulated> simulated_in(Scope& /*scope*/, const Bin& /*bin*/) const { return {}; }

    /// A convolution puts its nodes around the landmarks of a density of one observable, or else adds up its steps.
    virtual std::vector<Landmark> landmarks(Scope& /*scope*/) const { return {}; }
    /// Whether the landmarks include the density's peak.
    virtual bool has_known_peak() const { return true; }
    virtual std::vector<Step> steps(Scope& /*scope*/) const { return {}; }

    /// Adds this density's peaks to `features`. The parameters of `scope` are constants, and its event is a dummy.
    virtual void find_features(Scope& /*scope*/, NarrowFeatures& /*features*/) const {}
    /// Adds a warning for each reason to distrust a fit of `events` events. The `examples` are a few of those events,
    /// and all their values are constants.
    virtual void review(std::span<Scope> /*examples*/, double /*events*/,
                        std::vector<std::string>& /*warnings*/) const {}

    /// The columns of the observables over which the density is normalised.
    std::set<std::size_t> observables;
    /// The other columns that it depends on, which make it conditional. DensityReader fills them in.
    std::set<std::size_t> given;
    /// Whether expected() gives a number.
    bool is_extended = false;

  protected:
    /// The file and line of the density's entry in the card, for messages.
    const std::string& card_place() const { return place_; }

  private:
    std::string place_;
};

}  // namespace hemera

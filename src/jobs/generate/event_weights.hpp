// Reweights events to other scales, PDFs and model parameters (Mattelaer, arXiv:1607.00763). A further weight is the
// event's own times the ratio of f_a(x1, muF) f_b(x2, muF) |M|^2(alpha_s(muR)) in the new setting to that in the old.
#pragma once

#include <array>
#include <deque>
#include <limits>

#include "io/events/event_text.hpp"
#include "jobs/generate/weight_summary.hpp"
#include "physics/amplitude/precision.hpp"
#include "physics/pdf/pdf_members.hpp"
#include "physics/process/matching.hpp"
#include "physics/setup/setup.hpp"
#include "runtime/dispatch/dispatcher.hpp"

namespace hemera {

/// The further weights that a card's [weights] table asks for, as ratios to an event's own weight.
class EventWeights {
  public:
    /// A factor f(x, Q)^power in an event's weight.
    struct PdfFactor {
        /// The PDG code to look up in the proton's PDF, as Collider::in_proton() gives it.
        int flavour;
        double momentum_fraction;
        /// Q in GeV. A variation of the factorisation scale multiplies it.
        double scale;
        /// This is 1 or -1.
        int power = 1;
        /// The scale of an emission, which takes the place of the varied Q if it is lower.
        double emission_scale = std::numeric_limits<double>::infinity();

        static auto fields(auto& self) {
            return std::tie(self.flavour, self.momentum_fraction, self.scale, self.power, self.emission_scale);
        }
    };

    /// All that the weights need to know of an event.
    struct Point {
        /// The place of the event's AmplitudeClass.
        std::size_t amplitude;
        std::vector<PdfFactor> pdf_factors;
        double renormalisation_scale;
        /// Each of these replaces the renormalisation scale in one power of alpha_s, and is not varied.
        std::vector<double> emission_scales;
        /// The components of the legs' momenta in the partons' rest frame. It is empty if no amplitude is needed.
        std::vector<double> momenta;

        static auto fields(auto& self) {
            return std::tie(self.amplitude, self.pdf_factors, self.renormalisation_scale, self.emission_scales,
                            self.momenta);
        }
    };

    /// The work on some points. Its one round computes the amplitudes that do not cancel in the ratios.
    class Work {
      public:
        Work(const EventWeights& weights, std::vector<Point> points) : weights_(weights), points_(std::move(points)) {}

        /// Takes the finished sweeps of one round and gives those of the next, as Rounds::next() does.
        std::vector<Sweep> next(std::vector<Sweep> done);
        /// For each point, the ratio of each further weight to the event's own weight.
        std::vector<std::vector<double>> ratios() const;

      private:
        std::vector<Sweep> plan_amplitudes();
        /// Writes the part of a point's weight that is not PDFs, in each of the settings.
        void compute_hard_parts(std::size_t point, std::vector<double>& parts) const;

        const EventWeights& weights_;
        std::vector<Point> points_;
        /// For each point, |M|^2 in each setting in which it is evaluated, and 1 in the others.
        std::vector<double> amplitudes_;
        /// For each sweep, the places in `amplitudes_` where its results go.
        std::vector<std::vector<std::size_t>> targets_;
    };

    /// Traces and loads the kernels. Every rank must do this before any work is handed out.
    EventWeights(const Setup& setup, const std::vector<std::filesystem::path>& pdf_folders, Precision precision,
                 Dispatcher& dispatcher, Reporter& reporter);

    const std::vector<NamedWeight>& names() const { return names_; }
    /// Whether the weights need amplitudes, and so a device. Otherwise they cost about as much as writing them.
    bool needs_amplitudes() const;
    /// Sums up the means of the further weights, which are in the order of the names.
    WeightSummary summary(double own_mean, const std::vector<double>& means) const;
    /// Finds an event's subprocess and momentum fractions.
    Point locate(const Event& event) const;

  private:
    /// A model and a strong coupling, which together give the part of a weight that is not PDFs.
    struct Setting {
        /// The place of its model in `models_`.
        std::size_t model = 0;
        /// This is null if the model's own value holds at every scale.
        const StrongCoupling* alpha_s = nullptr;
        double scale_factor = 1;

        bool operator==(const Setting&) const = default;
    };
    /// Some PDF members at a multiple of the factorisation scales. Each gives one luminosity, the product of an
    /// event's PDF factors.
    struct Luminosities {
        const PdfMembers* members;
        double scale_factor;
    };
    /// The places of the two factors of one weight.
    struct Variation {
        std::size_t setting;
        std::size_t luminosity;
    };
    struct Amplitude {
        /// One recipe for each model. There are none if the amplitude cancels in all ratios.
        std::vector<Recipe> recipes;
        /// The power of g_s in the amplitude, if all its diagrams have the same.
        std::optional<int> power;
    };

    void add_scales();
    void add_pdfs(const std::string& name, const std::vector<std::filesystem::path>& pdf_folders,
                  const ThreadTeam& team);
    void add_members(const PdfSetInfo& set, int first_number, std::span<const PdfData> members);
    void add_parameter_points(Reporter& reporter);
    void add(NamedWeight name, const Setting& setting, std::size_t luminosity);
    /// Returns the place of the first of the new luminosities.
    std::size_t add_luminosities(const PdfMembers& members, double scale_factor);
    /// The strong coupling that goes with a PDF member. Members with the same one share it.
    const StrongCoupling* alpha_s_for(const PdfData& member);
    void load_amplitudes(Precision precision, Dispatcher& dispatcher);
    /// Writes each luminosity of a point. `densities` is scratch memory.
    void compute_luminosities(const Point& point, std::vector<double>& products, std::vector<double>& densities) const;

    const Setup& setup_;
    std::deque<Model> other_models_;
    std::vector<const Model*> models_;
    std::deque<StrongCoupling> other_couplings_;
    /// The first holds the event's own PDF, if it has one.
    std::deque<PdfMembers> pdfs_;
    std::vector<NamedWeight> names_;
    std::vector<WeightSummary::WholeSet> whole_sets_;
    /// The first setting and the first luminosity are the event's own.
    std::vector<Setting> settings_;
    std::vector<Luminosities> luminosities_;
    std::size_t luminosity_count_ = 0;
    /// There is one for each name.
    std::vector<Variation> variations_;
    /// For each model, the place of its setting with the event's own alpha_s.
    std::vector<std::size_t> setting_of_model_{0};
    std::vector<AmplitudeClass> classes_;
    std::optional<SubprocessMatcher> matcher_;
    std::vector<Amplitude> amplitudes_;
};

}  // namespace hemera

// Writes a binned fit of templates as a workspace of pyhf (Heinrich, Feickert, Stark and Cranmer, J. Open Source Softw.
// 6 (2021) 2823). With the factors of its `shapesys` profiled, pyhf's -ln L differs from the fit's by a constant.
#pragma once

#include "jobs/fit/fit_result.hpp"
#include "jobs/fit/fit_samples.hpp"
#include "jobs/fit/template_terms.hpp"

namespace hemera {

/// The card and the samples must outlive it.
class Workspace {
  public:
    /// What a parameter of the card becomes in pyhf.
    enum class Role : std::uint8_t {
        /// No bin depends on it, or it is fixed and has become part of the contents.
        absent,
        normfactor,
        /// The parameter of `normsys` and `histosys`, which always has a Gaussian constraint of the width 1.
        variation,
        /// The one factor that may have a Gaussian constraint. It must be named lumi.
        lumi,
        /// A further constrained factor. A symmetric `histosys` is linear, so it serves if the template has no other.
        /// Its parameter is (value - mean) / sigma.
        pull,
    };
    struct Channel {
        std::string name;
        Numbers counts;
        std::vector<TemplateTerm> terms;
    };

    /// It is an InputError if pyhf cannot express the likelihood exactly.
    Workspace(const FitCard& card, const FitSamples& samples);

    /// pyhf needs two bounds for each parameter, so the `fit` tells where to put those that the card lacks. Parameters
    /// that have other names in the workspace are reported.
    void write(const std::filesystem::path& path, const FitResult& fit, Reporter& reporter) const;

  private:
    void find_variations();
    void find_factors();
    void choose_lumi();
    void check(const TemplateTerm& term) const;

    const FitCard& card_;
    const FitSamples& samples_;
    std::vector<Channel> channels_;
    std::vector<Role> roles_;
};

}  // namespace hemera

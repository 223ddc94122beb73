// Derives the transfer functions and the efficiencies of one kind of object, by flavour and in bins of |eta|.
#pragma once

#include "core/support/reporter.hpp"
#include "physics/derivation/response_fit.hpp"

namespace hemera::derivation {

class TransferFit {
  public:
    /// `outcomes` must outlive the fit.
    TransferFit(const ObjectKind& kind, const Model& model, const Sample<Outcome>& outcomes, bool splits_charm,
                Reporter& reporter);

    /// Both are absent if there are too few entries.
    std::optional<Piece> transfer() const;
    std::optional<Piece> efficiency() const;

  private:
    struct Bin {
        /// The absolute PDG code, or 0 for all particles that no earlier bin takes.
        int code;
        double eta_below;
        FittedResponse response;
        Check check{};
        /// Whether the card gets a delta function in place of the response.
        bool is_exact = false;
    };
    struct EtaRange {
        double low = 0;
        double high = HUGE_VAL;
    };

    void add_group(int code, const Sample<Outcome>& sample);
    bool may_be_exact(const FittedResponse& response, const Sample<Outcome>& sample) const;
    void add_bins(int code, const Sample<Outcome>& sample, const FittedResponse& whole, EtaRange range, int splits);
    std::string name_of(int code, EtaRange range) const;
    const FittedResponse& response_of(const Outcome& outcome) const;

    const ObjectKind& kind_;
    const Model& model_;
    const Sample<Outcome>& outcomes_;
    Reporter& reporter_;
    bool splits_charm_;
    bool is_colourless_;
    std::vector<Bin> bins_;
};

}  // namespace hemera::derivation

// Data that come from a fit's own model, and their likelihood: toys, and the Asimov data, which equal the expectation
// (Cowan, Cranmer, Gross and Vitells, Eur. Phys. J. C71 (2011) 1554).
#pragma once

#include "jobs/fit/bin_likelihood.hpp"
#include "jobs/fit/fit_samples.hpp"
#include "jobs/fit/toy_maker.hpp"

namespace hemera {

/// One thread at a time may use an object. Its kernels are compiled once, and each new data set takes the place of the
/// last. The card and the samples must outlive it.
class PseudoData {
  public:
    /// If the samples have data, these give the bins, the numbers of events and the values of conditional columns. They
    /// must be whole, and not one rank's share.
    PseudoData(const FitCard& card, const FitSamples& samples);

    /// Draws a toy at the true parameters. A constraint and a template with errors stand for other measurements, so
    /// they are drawn anew too.
    void draw(const Numbers& truth, ItemRandom& random);
    /// Takes the Asimov data. An unbinned sample gets a fine grid of weighted events.
    void expect(const Numbers& truth);

    /// The likelihood of the last data, whose parameters start at the truth.
    Likelihood& likelihood() { return *likelihood_; }
    const std::vector<SampleData>& data() const { return data_; }

  private:
    /// What is kept of one sample from toy to toy.
    struct Source {
        std::optional<ToyMaker> maker;
        std::optional<BinExpectations> expectations;
        std::vector<BinExpectations::InBin> expected;
        BinRows rows;
    };

    /// Starts new data if the last were of the other kind, and forgets the sources' results for another truth.
    void prepare(const Numbers& truth, bool is_asimov);
    void conclude(std::vector<FitParameter> parameters);
    /// The number of events of a sample that is not extended.
    std::optional<std::size_t> fixed_events(std::size_t sample) const;
    Matrix examples(std::size_t sample) const;
    BinRows expected_bins(std::size_t sample);
    Matrix expected_events(std::size_t sample) const;

    const FitCard& card_;
    const FitSamples& samples_;
    Numbers truth_;
    bool is_asimov_ = false;
    std::deque<Source> sources_;
    std::vector<SampleData> data_;
    std::optional<Likelihood> likelihood_;
};

}  // namespace hemera

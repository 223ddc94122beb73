// The negative log-likelihood of a fit, and its exact gradient. With event weights w and the density f, it is
//
//     -ln L = - sum w ln f(x)              for an ordinary sample,
//     -ln L = N - sum w ln(N f(x))         for an extended one that expects N events,
//
// summed over the samples (Barlow, Nucl. Instrum. Meth. A297 (1990) 496). Each constraint on a parameter adds minus the
// logarithm of a normalised Gaussian. bin_likelihood.hpp has the terms of a binned sample.
#pragma once

#include <deque>

#include "jobs/fit/event_sums.hpp"

namespace hemera {

/// The likelihood of all samples, summed over all ranks. Every rank constructs one. Rank 0 then evaluates it, while the
/// other ranks wait in serve().
class Likelihood {
  public:
    struct Evaluation {
        double value = 0;
        Numbers gradient{};
    };
    /// A histogram of one observable: the sum of the weights in each bin, and the sum of their squares.
    struct Bins {
        Numbers weights{};
        Numbers squares{};

        static auto fields(auto& self) { return std::tie(self.weights, self.squares); }
    };

    /// `identity` describes the card and the data. It is an InputError if the ranks differ in it.
    Likelihood(const std::deque<SampleModel>& models, const std::vector<SampleData>& data,
               std::vector<FitParameter> parameters, Dispatcher& dispatcher, Ranks& ranks, std::string identity = "");

    /// This likelihood is computed by the calling thread alone, so the data may be replaced.
    Likelihood(const std::deque<SampleModel>& models, const std::vector<SampleData>& data,
               std::vector<FitParameter> parameters);
    Likelihood(const Likelihood&) = delete;
    Likelihood& operator=(const Likelihood&) = delete;

    /// Takes note that the data have been replaced.
    void count_again();
    /// Computes this rank's share of whatever rank 0 asks for, until rank 0 is done.
    void serve();

    const std::vector<FitParameter>& parameters() const { return parameters_; }
    /// Gives the same parameters other start values, steps or constraints.
    void set_parameters(std::vector<FitParameter> parameters) { parameters_ = std::move(parameters); }
    /// The counts of each sample, summed over all ranks.
    const std::vector<EntryCounts>& entry_counts() const { return entry_counts_; }
    std::uint64_t events() const;
    /// The number of events that are not in bins.
    std::uint64_t unbinned_events() const;
    bool is_weighted() const;
    bool is_weighted(std::size_t sample) const;
    /// Makes EventSet::summary ready, and returns whether it is much cheaper than all events.
    bool summarise();
    /// The ratio sum |w| / sum w^2, which is 1 without weights.
    double effective_events_per_weight() const;
    /// The gradient of the total number of events that the extended samples expect.
    Numbers gradient_of_expected(const Numbers& point) const;
    /// The number of points at which the likelihood has been evaluated with all events.
    std::size_t evaluations() const { return evaluations_; }

    /// Evaluates -ln L and its gradient at each point. The sums over a subsample are scaled up to the whole sample.
    std::vector<Evaluation> at(const std::vector<Numbers>& points, EventSet event_set = EventSet::all);
    /// The covariance of the gradient, estimated from the events as sum w^2 (d ln f)(d ln f)^T, plus the constraints'
    /// part.
    Matrix gradient_covariance(const Numbers& point);
    /// Describes the first event whose density is not positive. The text is empty if there is none.
    std::string first_impossible_event(const Numbers& point);
    /// Fills a histogram of one observable of an unbinned sample. The edges must span its range.
    Bins histogram(std::size_t sample, std::size_t column, const Numbers& edges);

  private:
    enum class Question : std::uint8_t { entry_counts, sums, impossible_event, histogram, cell_moments };

    /// The summary of one sample, which only rank 0 has.
    struct Summary {
        explicit Summary(const SampleModel& model) : sums(model, nodes, nullptr) {}

        SampleData nodes{2, 0};
        EventSums sums;
    };

    /// Puts a question to all ranks, including this one, and returns their answers in the order of the ranks.
    template <class Answer, class... Details>
    std::vector<Answer> ask(Question question, const Details&... details);
    Bytes answer(std::string_view question);
    /// The sums of each sample over all ranks. `sets` holds, for each sample, one set of shared values for each point.
    std::vector<Numbers> sums(Summand summand, std::vector<Matrix> sets, EventSet event_set);
    std::vector<std::vector<ExactSum>> own_sums(Summand summand, const std::vector<Matrix>& sets, EventSet event_set);
    void add_constraints(const Numbers& point, Evaluation& evaluation) const;
    std::string own_impossible_event(const Numbers& point) const;
    Bins own_histogram(std::size_t sample, std::size_t column, const Numbers& edges) const;

    const std::deque<SampleModel>& models_;
    const std::vector<SampleData>& data_;
    std::vector<FitParameter> parameters_;
    Ranks alone_;
    Ranks& ranks_;
    std::string identity_;
    std::deque<EventSums> sums_;
    /// A sample whose summary has no nodes is not summarised.
    std::deque<Summary> summaries_;
    std::vector<EntryCounts> entry_counts_;
    std::size_t evaluations_ = 0;
};

}  // namespace hemera

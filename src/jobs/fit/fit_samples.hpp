// Opens the data of a fit's samples, and reports which events were kept.
#pragma once

#include "core/support/reporter.hpp"
#include "io/tables/counts.hpp"
#include "io/tables/table_parts.hpp"
#include "jobs/fit/likelihood.hpp"

namespace hemera {

/// The models of a card's samples, and this rank's share of their events.
class FitSamples {
  public:
    /// `given` holds the data of the samples that name no file. If no sample has data, only the models are built, which
    /// is enough for toys. Rank 0 holds all bins of a binned sample. `keeps_entries` is passed on to SampleData.
    FitSamples(const FitCard& card, const std::optional<TableSource>& given, const Ranks& ranks, Device& host,
               bool keeps_entries = false);
    FitSamples(const FitSamples&) = delete;
    FitSamples& operator=(const FitSamples&) = delete;

    static bool has_data(const FitCard& card, const std::optional<TableSource>& given);

    /// Whether any of the data come through a pipe, which only one rank can read.
    static bool has_pipe(const FitCard& card, const std::optional<TableSource>& given);

    /// The likelihood refers to these samples, so it must not outlive them.
    Likelihood likelihood(Dispatcher& dispatcher, Ranks& ranks) const;
    /// Describes the card and the data, which must be the same on all ranks.
    std::string identity() const { return identity_ + card_.all.listing(); }
    /// Reports the intervals over which the densities are normalised, wherever `select` has narrowed a range, and
    /// any doubts about the models.
    void report_selections(Reporter& reporter) const;
    /// Reports how many entries were kept and why the others were not, and then the selections. It throws an InputError
    /// if nothing is left to fit.
    void report_entry_counts(const Likelihood& likelihood, Reporter& reporter) const;

    std::deque<SampleModel> models;
    std::vector<SampleData> data;

  private:
    void read(const SampleCard& sample, const std::optional<TableSource>& given, const Ranks& ranks);
    /// `read_counts` is called with the number of axes.
    void add_histogram(SampleCard sample, const std::string& source, const std::function<Counts(int)>& read_counts);
    void add_events(const SampleCard& sample, TableReader& table, const Ranks& ranks);
    void report_weights(std::size_t sample, const EntryCounts& entry_counts, Reporter& reporter) const;
    void require_all_parameters_used() const;

    const FitCard& card_;
    Device& host_;
    bool keeps_entries_;
    /// For each sample, the name of its data in messages.
    std::vector<std::filesystem::path> paths_;
    std::vector<TableParts> parts_;
    /// For each sample, whether its table comes from `weigh` but has lost the columns of statuses.
    std::vector<bool> lacks_statuses_;
    std::vector<std::string> histogram_notes_;
    /// The names and sizes of the data files, which must be the same on all ranks.
    std::string identity_;
};

}  // namespace hemera

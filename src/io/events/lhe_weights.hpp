// Declares and writes the further weights of an LHE file: those for other scales, PDFs and parameters.
#pragma once

#include <cstdint>
#include <optional>

#include "io/events/event_text.hpp"
#include "io/streams/word_deflate.hpp"

namespace hemera {

/// The weights that an LHE file already has, before further ones are added.
struct WeightedFile {
    /// The LHAPDF id of the PDF with which the events were generated.
    int lhapdf_id = 0;
    /// The highest numerical id among the file's weights.
    int highest_id = 0;
    bool has_scale_group = false;
};

/// The further weights in an LHE file.
///
/// They are declared as MadGraph's systematics and reweight modules declare theirs, since CMSSW's
/// GenWeightsTableProducer finds them by regular expressions for that text. It needs numbers as the ids of scale and
/// PDF weights, and takes the first group with `combine` for the scales. Other programs look a weight up by its name.
/// So each scale and PDF weight is there twice: by a number in its group, and by its name outside all groups.
class LheWeights {
  public:
    /// What the weights repeat of their own event and of the one before, in a text that is written in pieces.
    struct Repeats {
        std::vector<KnownRepeat> in_piece;
        std::size_t bytes_before_piece = 0;
    };

    LheWeights(const std::vector<NamedWeight>& names, const WeightedFile& file);

    /// The contents of <initrwgt>.
    const std::string& declarations() const { return declarations_; }
    /// Adds the contents of an event's <rwgt>. `weights` are in the order of the names.
    void append(std::string& text, double own_weight, const std::vector<double>& weights, Repeats* repeats = nullptr);

  private:
    struct Entry {
        /// The text since the last number: the closing tag of the entry before, if any, and this one's opening tag.
        std::string tags;
        /// The weight's index among the names. It is absent for the event's own weight.
        std::optional<std::size_t> index;
        /// The place of the first entry with the same weight, which may be this one.
        std::size_t original;
    };
    /// Where an entry's number lies in an event's text. Its tags come just before it.
    struct Place {
        std::size_t start;
        std::size_t length;
        std::size_t original;
        std::size_t tags_length;
        /// The length of the exponent if the event before had the same, and else 0.
        std::size_t unchanged_end = 0;
    };

    /// Writes `event_text_` anew, and its `places_`.
    void lay_out(double own_weight, const std::vector<double>& weights);
    /// Replaces the numbers in `event_text_`. It returns false if one does not fit its place.
    bool fill_in(double own_weight, const std::vector<double>& weights);
    void list_repeats(std::size_t start, std::size_t distance, std::vector<KnownRepeat>& repeats) const;
    void declare_scales(const std::vector<NamedWeight>& names, const WeightedFile& file);
    void declare_pdfs(const std::vector<NamedWeight>& names);
    void declare_by_name(const std::vector<NamedWeight>& names);
    void declare_numbered(const NamedWeight& name, std::optional<std::size_t> index, const std::string& description);
    void declare(const std::string& id, std::optional<std::size_t> index, const std::string& attributes,
                 const std::string& description);
    /// Opens a <weightgroup> with these attributes, after closing any open group that has different ones. Empty
    /// attributes open no group.
    void enter_group(const std::string& attributes);

    std::int64_t last_number_;
    std::string open_group_;
    std::string declarations_;
    std::vector<Entry> entries_;
    /// Each index, with the place of the first entry that has it.
    std::vector<std::pair<std::optional<std::size_t>, std::size_t>> originals_;
    /// The text of the last event. The next one mostly differs from it in the digits only.
    std::string event_text_;
    std::vector<Place> places_;
    /// Where the last event's text starts in the whole text.
    std::size_t last_start_ = 0;
};

}  // namespace hemera

// Flavour tagging: the probability of an object's tag, or the density of its tag score, given its particle's flavour.
#pragma once

#include <array>
#include <functional>

#include "physics/detector/reco_object.hpp"
#include "physics/detector/response.hpp"
#include "physics/detector/spectrum.hpp"

namespace hemera {

/// The flavours that a tagger tells apart. They index a ByFlavour.
enum class JetFlavour : std::uint8_t { b, c, other };
constexpr std::array jet_flavours{JetFlavour::b, JetFlavour::c, JetFlavour::other};

JetFlavour jet_flavour_of(int pdg);

/// One value for each JetFlavour, from the keys `b`, `c` and `other` of a table. Without `c`, that of `other` serves.
template <class Value>
class ByFlavour {
  public:
    ByFlavour(const Entry& table, const std::function<Value(const Entry&)>& read) {
        const Entry& other = table.required("other");
        for (const Entry* entry :
             {&table.required("b"), table.find("c") != nullptr ? table.find("c") : &other, &other}) {
            values_.push_back(read(*entry));
            texts_.push_back(entry->as_value() == other.as_value() ? "other" : entry->name());
        }
    }
    explicit ByFlavour(const Value& for_all) : values_(jet_flavours.size(), for_all), texts_(jet_flavours.size()) {}

    const Value& operator[](JetFlavour flavour) const { return values_[static_cast<std::size_t>(flavour)]; }
    /// A text that is equal for flavours which the card treats as `other`.
    const std::string& signature(JetFlavour flavour) const { return texts_[static_cast<std::size_t>(flavour)]; }

  private:
    std::vector<Value> values_;
    std::vector<std::string> texts_;
};

/// The keys `tag_rates` and `tag_scores` of a kind of object. If both are given, the rates decide on which side of the
/// cut a score lies, and the spectra give its shape on that side.
class Tagger {
  public:
    /// Reads those of the two keys that the object's table has.
    Tagger(const Entry& object_table, const FormulaScope& scope);

    bool has_scores() const { return scores_.has_value(); }
    /// The tag, 1 or 0, that goes with a score.
    Real tag_of(Real score) const { return select(score > parameter(cut_), 1, 0); }
    /// The probability of the object's tag, or the density of its score. A score beyond the range counts as its end.
    Real probability(JetFlavour flavour, const RecoObject& object) const;
    /// The probability that an object of this momentum gets a tag.
    Real rate(JetFlavour flavour, const RecoObject& object) const;
    /// Gives the object a tag, and a score, from one uniform number.
    void draw(JetFlavour flavour, Real uniform, RecoObject& object) const;
    /// Tags exactly the objects of b quarks, and gives them the typical score of their side of the cut.
    void tag_truly(JetFlavour flavour, RecoObject& object) const;
    std::string signature(JetFlavour flavour) const;

  private:
    void read_scores(const Entry& table);
    double share_below_cut(JetFlavour flavour) const { return (*scores_)[flavour].share_below(cut_); }

    FormulaScope scope_;
    std::optional<ByFlavour<jit::ParsedFormula>> rates_;
    std::optional<ByFlavour<Spectrum>> scores_;
    double cut_ = 0;
};

}  // namespace hemera

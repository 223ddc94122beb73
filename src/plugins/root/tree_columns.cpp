// Reads the branches of a TTree.
#include <set>

#include <TBranchElement.h>
#include <TLeaf.h>
#include <TLeafC.h>
#include <TStreamerInfo.h>
#include <TTree.h>
#include <TVirtualCollectionProxy.h>

#include "plugins/root/number_type.hpp"
#include "plugins/root/root_table.hpp"

namespace hemera {

namespace {

std::optional<NumberType> number_type_of(EDataType type) {
    switch (type) {
        case kBool_t: return number_type<bool>;
        case kDataTypeAliasSignedChar_t:
        case kChar_t: return number_type<signed char>;
        case kUChar_t: return number_type<unsigned char>;
        case kShort_t: return number_type<short>;
        case kUShort_t: return number_type<unsigned short>;
        case kCounter:
        case kInt_t: return number_type<int>;
        case kBits:
        case kUInt_t: return number_type<unsigned>;
        case kLong_t: return number_type<long>;
        case kULong_t: return number_type<unsigned long>;
        case kLong64_t: return number_type<long long>;
        case kULong64_t: return number_type<unsigned long long>;
        case kFloat16_t:
        case kFloat_t: return number_type<float>;
        case kDouble32_t:
        case kDouble_t: return number_type<double>;
        default: return std::nullopt;
    }
}

void load_entry(TBranch& branch, std::uint64_t entry) {
    const auto number = static_cast<Long64_t>(entry);
    if (branch.GetTree()->LoadTree(number) < 0 || number >= branch.GetEntries() || branch.GetEntry(number) < 0)
        throw std::runtime_error(fmt::format("entry {} of {} cannot be read", entry, branch.GetName()));
}

/// The address of what the branch holds, alone or as a member of a split object.
void* load_object(TBranchElement& branch, std::uint64_t entry) {
    load_entry(branch, entry);
    if (branch.GetObject() == nullptr) throw std::runtime_error(fmt::format("{} cannot be read", branch.GetName()));
    return branch.GetObject() + (branch.GetID() < 0 ? 0 : branch.GetInfo()->GetElementOffset(branch.GetID()));
}

/// Reads a number, an array of fixed or counted length, or a member of the objects in a split collection.
ColumnReader leaf_reader(TLeaf& leaf) {
    const bool is_plain = leaf.GetBranch()->IsA() == TBranch::Class();
    return [&leaf, counter = is_plain ? leaf.GetLeafCount() : nullptr](std::uint64_t entry,
                                                                       std::vector<long double>& values) {
        // If the count is too large, ROOT would shorten the array and say so on standard output.
        if (counter != nullptr && counter->GetBranch() != leaf.GetBranch()) {
            // The members of a collection share their counter, which is read for the first of them only.
            if (counter->GetBranch()->GetReadEntry() != static_cast<Long64_t>(entry))
                load_entry(*counter->GetBranch(), entry);
            if (counter->GetValue() < 0 || counter->GetValue() > counter->GetMaximum())
                throw std::runtime_error(fmt::format("entry {} of {} is no length", entry, counter->GetName()));
        }
        load_entry(*leaf.GetBranch(), entry);
        for (int i = 0, count = leaf.GetLen(); i < count; ++i) values.push_back(leaf.GetValueLongDouble(i));
    };
}

/// Reads a std::vector or RVec of numbers, alone or as a member of a split object.
ColumnReader collection_reader(TBranchElement& branch, const TClass& collection) {
    const std::shared_ptr<TVirtualCollectionProxy> proxy(collection.GetCollectionProxy()->Generate());
    return [&branch, proxy, type = *number_type_of(proxy->GetType())](std::uint64_t entry,
                                                                      std::vector<long double>& values) {
        const TVirtualCollectionProxy::TPushPop current(proxy.get(), load_object(branch, entry));
        for (unsigned i = 0, count = proxy->Size(); i < count; ++i) values.push_back(type.read(proxy->At(i)));
    };
}

class TreeColumns : public RootColumns {
  public:
    explicit TreeColumns(TTree& tree) : tree_(tree) {
        // Without a cache, only one basket of each branch is kept in memory.
        tree.SetCacheSize(0);
        add_branches(*tree.GetListOfBranches());
    }

    std::uint64_t entries() const override { return tree_.GetEntries(); }
    const std::vector<Field>& fields() const override { return fields_; }
    ColumnReader open(std::size_t field) override { return openers_.at(field)(); }
    TextReader open_text(std::size_t field) override { return text_readers_.at(fields_[field].name); }

  private:
    void add_branches(const TObjArray& branches) {
        for (TObject* object : branches) {
            auto& branch = dynamic_cast<TBranch&>(*object);
            if (!branch.GetListOfBranches()->IsEmpty()) {
                add_branches(*branch.GetListOfBranches());
            } else if (auto* element = dynamic_cast<TBranchElement*>(&branch)) {
                add_element(*element);
            } else if (branch.IsA() == TBranch::Class()) {
                for (TObject* leaf : *branch.GetListOfLeaves()) add_leaf(dynamic_cast<TLeaf&>(*leaf));
            }
        }
    }

    void add_leaf(TLeaf& leaf) {
        const TBranch& branch = *leaf.GetBranch();
        std::string name = branch.GetFullName().Data();
        if (branch.GetNleaves() > 1) name += std::string(".") + leaf.GetName();
        if (leaf.IsA() == TLeafC::Class()) {
            text_readers_.emplace(name, [&leaf](std::uint64_t entry) {
                load_entry(*leaf.GetBranch(), entry);
                return std::string(dynamic_cast<TLeafC&>(leaf).GetValueString());
            });
            return add({name, Field::Kind::text}, nullptr);
        }
        const std::string_view type = leaf.GetTypeName();
        const bool is_real = type.starts_with("Float") || type.starts_with("Double");
        add({name, is_real ? Field::Kind::real : Field::Kind::whole,
             leaf.GetLeafCount() != nullptr || leaf.GetLenStatic() > 1},
            [&leaf] { return leaf_reader(leaf); });
    }

    void add_element(TBranchElement& branch) {
        TClass* type = nullptr;
        EDataType number = kOther_t;
        if (branch.GetNleaves() != 1 || branch.GetExpectedType(type, number) != 0) return;
        auto& leaf = dynamic_cast<TLeaf&>(*branch.GetListOfLeaves()->At(0));
        const std::string name = branch.GetFullName().Data();
        const bool is_counted = branch.GetBranchCount() != nullptr;
        if (type == nullptr) {
            // An array of counted length in each object of a collection would be a list of lists.
            if (const std::optional<NumberType> known = number_type_of(number);
                known && branch.GetBranchCount2() == nullptr)
                add({name, known->kind, is_counted || leaf.GetLenStatic() > 1}, [&leaf] { return leaf_reader(leaf); });
        } else if (type == TString::Class() || std::string_view(type->GetName()) == "string") {
            text_readers_.emplace(name, [&branch, is_roots = type == TString::Class()](std::uint64_t entry) {
                const void* text = load_object(branch, entry);
                return is_roots ? static_cast<const TString*>(text)->Data() : *static_cast<const std::string*>(text);
            });
            add({name, Field::Kind::text, is_counted}, nullptr);
        } else if (const TVirtualCollectionProxy* proxy = type->GetCollectionProxy()) {
            const bool is_held_directly = branch.GetID() < 0 || branch.GetStreamerType() == TVirtualStreamerInfo::kSTL;
            const std::optional<NumberType> known = number_type_of(proxy->GetType());
            if (known && !is_counted && is_held_directly && proxy->GetValueClass() == nullptr)
                add({name, known->kind, true}, [&branch, type] { return collection_reader(branch, *type); });
        }
    }

    /// If two branches have one name, the first is taken, as ROOT does.
    void add(Field field, std::function<ColumnReader()> opener) {
        if (field.is_list) field.name.resize(std::min(field.name.size(), field.name.find('[')));
        if (!names_.insert(field.name).second) return;
        fields_.push_back(std::move(field));
        openers_.push_back(std::move(opener));
    }

    TTree& tree_;
    std::set<std::string> names_;
    std::vector<Field> fields_;
    std::vector<std::function<ColumnReader()>> openers_;
    std::map<std::string, TextReader> text_readers_;
};

}  // namespace

std::unique_ptr<RootColumns> tree_columns(RootFile& file, const std::string& name) {
    return std::make_unique<TreeColumns>(file.get<TTree>(name));
}

}  // namespace hemera

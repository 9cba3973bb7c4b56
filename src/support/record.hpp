// The binary form of what cudac stores and sends. A type lists its members once, for both directions:
//     static auto fields(auto& self) { return std::tie(self.a, self.b); }
// A type that has grown says how many fields its oldest records have, as `required_fields`.
// Reading trusts nothing: a record that is cut short or claims more than it holds throws.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "support/digest.hpp"
#include "support/error.hpp"

namespace cudac::record {

template <typename T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

template <typename T>
concept Structure = requires(T& value) {
    T::fields(value);
};

class Writer {
  public:
    template <Number T>
    void put(T value) {
        auto rest = static_cast<std::uint64_t>(value);
        for (; rest >= 0x80; rest >>= 7U) bytes_ += static_cast<char>(rest | 0x80U);
        bytes_ += static_cast<char>(rest);
    }
    void put(const Digest& digest) { bytes_ += digest.view(); }
    void put(const std::string& text) {
        put(text.size());
        bytes_ += text;
    }
    template <typename T>
    void put(const std::optional<T>& value) {
        put(value.has_value());
        if (value) put(*value);
    }
    template <typename T>
    void put(const std::vector<T>& list) {
        put(list.size());
        for (const auto& item : list) put(item);
    }
    void put(const std::set<std::string>& set) { put(std::vector<std::string>(set.begin(), set.end())); }
    template <typename Key, typename T>
    void put(const std::map<Key, T>& map) {
        put(map.size());
        for (const auto& [key, item] : map) {
            put(key);
            put(item);
        }
    }
    template <Structure T>
    void put(const T& value) {
        std::apply([this](const auto&... field) { (this->put(field), ...); }, T::fields(value));
    }
    std::string take() { return std::move(bytes_); }

  private:
    std::string bytes_;
};

class Reader {
  public:
    explicit Reader(std::string_view bytes) : rest_(bytes) {}

    template <Number T>
    void get(T& value) {
        value = static_cast<T>(number());
    }
    void get(Digest& digest) { take(digest.bytes.size()).copy(digest.bytes.data(), digest.bytes.size()); }
    void get(std::string& text) { text = take(number()); }
    template <typename T>
    void get(std::optional<T>& value) {
        if (number() != 0) get(value.emplace());
    }
    template <typename T>
    void get(std::vector<T>& list) {
        for (auto left = count(); left > 0; --left) get(list.emplace_back());
    }
    void get(std::set<std::string>& set) {
        for (auto left = count(); left > 0; --left) set.emplace_hint(set.end(), take(number()));
    }
    template <typename Key, typename T>
    void get(std::map<Key, T>& map) {
        for (auto left = count(); left > 0; --left) {
            Key key{};
            get(key);
            get(map.emplace_hint(map.end(), std::move(key), T())->second);
        }
    }
    template <Structure T>
    void get(T& value) {
        std::size_t done = 0;
        const auto get_field = [&](auto& field) {
            if constexpr (requires { T::required_fields; }) {
                if (done++ >= T::required_fields && finished()) is_older_ = true;
            }
            if (!is_older_) this->get(field);
        };
        std::apply([&](auto&... field) { (get_field(field), ...); }, T::fields(value));
    }
    [[nodiscard]] bool finished() const { return rest_.empty(); }

  private:
    std::string_view take(std::uint64_t size) {
        if (size > rest_.size()) throw Failure("a record is cut short");
        const auto taken = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return taken;
    }
    std::uint64_t number() {
        std::uint64_t value = 0;
        for (unsigned shift = 0; shift < 64; shift += 7) {
            const auto byte = static_cast<unsigned char>(take(1)[0]);
            value |= static_cast<std::uint64_t>(byte & 0x7FU) << shift;
            if (byte < 0x80) return value;
        }
        throw Failure("a record holds an endless number");
    }
    std::uint64_t count() {
        constexpr std::uint64_t most_items = 1'000'000;
        const auto items = number();
        if (items > most_items) throw Failure("a record holds too many items");
        return items;
    }

    std::string_view rest_;
    bool is_older_ = false;
};

template <typename T>
std::string encode(const T& value) {
    Writer writer;
    writer.put(value);
    return writer.take();
}

template <typename T>
std::optional<T> decode(std::string_view bytes) {
    try {
        Reader reader(bytes);
        T value{};
        reader.get(value);
        if (reader.finished()) return value;
        return std::nullopt;
    } catch (const Failure&) {
        return std::nullopt;
    }
}

}  // namespace cudac::record

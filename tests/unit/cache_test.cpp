#include "cache/action_cache.hpp"
#include "cache/keys.hpp"
#include "cache/maintenance.hpp"
#include "cache/outbox.hpp"
#include "os/hasher.hpp"
#include "os/signals.hpp"
#include "testing.hpp"

namespace cudac {

TEST_CASE("no flipped bit or cut makes an entry read as something else") {
    const os::TemporaryDirectory directory("");
    cache::Store store(directory.path());
    const auto key = os::digest_of("key");
    const std::string content = "some content, some content, and some more content";
    store.write(cache::EntryKind::manifest, key, content);
    const auto file = store.path_of(cache::EntryKind::manifest, key);
    const auto whole = os::read_file(file);
    for (std::size_t bit = 0; bit < 8 * whole.size(); ++bit) {
        auto damaged = whole;
        damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << (bit % 8)));
        os::write_file(file, damaged);
        REQUIRE(store.read(cache::EntryKind::manifest, key).value_or(content) == content);
        os::write_file(file, whole.substr(0, bit / 8));
        REQUIRE_FALSE(store.read(cache::EntryKind::manifest, key));
    }
}

TEST_CASE("an entry that unpacks past its limit is refused") {
    std::string packed;
    const std::string zeros(1U << 20U, '\0');
    cache::pack(
        {}, zeros.size(), [&](const os::Sink& sink) { sink(zeros); }, [&](std::string_view piece) { packed += piece; });
    CHECK(contains(error_of([&] {
                       cache::unpack(
                           {}, 1000, [&](const os::Sink& sink) { sink(packed); }, [](std::string_view) {});
                   }),
                   "too large"));
}

TEST_CASE("a stage as short as a link is shared through a near server, and only a long one through a distant server") {
    const double round_trip_ms = GENERATE(1, 100);
    const std::uint64_t stage_ms = GENERATE(10, 500);
    const os::TemporaryDirectory directory("");
    const os::Environment environment;
    const cache::SharedStore::Options options{
        .url = "file://" + directory.path(),
        .timeout_seconds = 600,
        .clock = [=, reads = std::make_shared<std::atomic<int>>()] { return round_trip_ms * ++*reads; }};
    const auto nowhere = [](const cache::Result&) { return std::optional(Words()); };
    const cache::Action link{cache::Level::stage, "link", os::digest_of("link")};

    cache::ActionCache first(directory.path() + "/first", environment, {});
    first.share_through(options, environment);
    REQUIRE_FALSE(first.find({cache::Level::unit, "unit", {}}, nowhere).result);
    first.put(link, {.transcripts = {{"", "", stage_ms}}}, {});
    first.shared()->finish();

    cache::ActionCache second(directory.path() + "/second", environment, {});
    second.share_through(options, environment);
    const auto lookup = second.find(link, nowhere);
    CHECK(lookup.race->answer.get().is_hit == (round_trip_ms == 1 || stage_ms == 500));
}

TEST_CASE("an upload is handed only to a process that still takes them, for the same server") {
    const os::TemporaryDirectory directory("");
    cache::Store store(directory.path());
    const std::vector keys{os::digest_of("key")};
    cache::Outbox first(store, {});
    cache::Outbox second(store, {});
    cache::Outbox last(store, {});
    cache::Outbox stranger(store, os::digest_of("another server"));
    for (auto* each : {&first, &second, &last, &stranger}) each->start_taking();

    CHECK(first.stop_taking().empty());
    CHECK(first.hand_over(keys));
    CHECK(cache::Outbox::key_of(first.marks().at(0)) == keys[0]);
    CHECK(stranger.take().empty());
    CHECK(second.stop_taking().empty());
    CHECK(last.stop_taking() == keys);
    CHECK_FALSE(last.hand_over(keys));
    CHECK(last.marks() == Words{keys[0].hex()});
    last.note_sent(keys[0]);
    CHECK(last.marks().empty());
}

TEST_CASE("the least recently used entry goes first") {
    const os::TemporaryDirectory directory("");
    cache::Store store(directory.path());
    for (const auto* name : {"old but used", "unused", "new"}) {
        store.write(cache::EntryKind::note, os::digest_of(name), "same size");
        os::sleep_ms(15);
    }
    store.read(cache::EntryKind::note, os::digest_of("old but used"));
    CHECK(cache::shrink(store, 2 * cache::list_entries(store)[0].size).entries == 1);
    CHECK_FALSE(store.read(cache::EntryKind::note, os::digest_of("unused")));
}

TEST_CASE("a result is found again only with the same shortcuts, and not once it has been dropped") {
    const os::TemporaryDirectory directory("");
    const os::Environment environment;
    const cache::Action action{cache::Level::stage, "label", os::digest_of("action")};
    const auto is_found_by = [&](cache::ActionCache& cache) {
        return cache.find(action, [](const cache::Result&) { return Words(); }).result.has_value();
    };
    cache::ActionCache cache(directory.path(), environment, {"one"});
    cache::ActionCache other(directory.path(), environment, {"one", "two"});
    cache.put(action, {}, {});
    CHECK(is_found_by(cache));
    CHECK_FALSE(is_found_by(other));
    cache.drop(cache.key_of(action));
    CHECK_FALSE(is_found_by(cache));
}

TEST_CASE("no key is one that a release with wrong results could have stored") {
    for (const auto* released : {"results 2", "results 5"})
        CHECK(cache::base_key({}, {"resume"}) != os::Hasher().add(released).add(Words{"resume"}).digest());
}

}  // namespace cudac

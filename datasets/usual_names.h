#pragma once

#include "config/options.h"

// The names by which a column is found if the config names none. Case, spaces, hyphens and
// underscores make no difference.
namespace disttrain::usual {

// NOLINTBEGIN(bugprone-throwing-static-initialization)
inline const Words user{"user",        "user_id",    "uid",       "customer",
                        "customer_id", "visitor_id", "member_id", "reviewer_id"};
inline const Words item{"item",    "item_id",    "iid",     "movie", "movie_id",
                        "product", "product_id", "sku",     "asin",  "article_id",
                        "book_id", "song_id",    "track_id"};
inline const Words time{"time", "timestamp", "ts", "date", "datetime", "event_time", "created_at"};
inline const Words node{"id", "node", "node_id"};
inline const Words source{"source", "source_id", "src", "from"};
inline const Words target{"target", "target_id", "dst", "destination", "to"};
inline const Words text{"text",    "review", "sentence", "comment",
                        "message", "body",   "content",  "tweet"};
// NOLINTEND(bugprone-throwing-static-initialization)

}  // namespace disttrain::usual

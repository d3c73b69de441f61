-- One row: the bucket in which this user's searches are stored.
SELECT md5_number_lower($user_id) % $buckets AS bucket

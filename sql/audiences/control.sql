-- Whether a segment with this control share holds a person back, if it selects them.
-- Only the segment and the person's key count, so it is stable, and raising the share only adds people.
-- Any change to it would move people between the sides of running experiments.
-- noqa: disable=all
CREATE OR REPLACE MACRO is_held_back(segment_id, person, share) AS
    md5_number_lower(segment_id || '/' || person) % 1000000 < share * 1000000;

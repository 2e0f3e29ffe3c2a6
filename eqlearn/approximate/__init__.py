"""The main job: play, refine, certify."""

from callboard.system.back_off import BackOff


def test_the_pause_doubles_up_to_the_longest_until_it_is_reset():
    back_off = BackOff(1, 5, steady=3600)
    assert [back_off.pause() for _ in range(5)] == [1, 2, 4, 5, 5]
    back_off.reset()
    assert back_off.pause() == 1


def test_a_try_that_lasted_starts_it_again():
    back_off = BackOff(1, 5, steady=-1)
    assert [back_off.pause() for _ in range(3)] == [1, 1, 1]

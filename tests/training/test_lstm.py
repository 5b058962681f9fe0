import torch

from app.seismology.features import CONTEXT, PER_EVENT, RECENT_EVENTS
from training.lstm import Member, joined


def test_joined_members_give_the_mean_of_their_corrections():
    torch.manual_seed(0)
    members = [Member() for _ in range(3)]
    for member in members:
        for parameter in member.parameters():
            torch.nn.init.normal_(parameter, std=0.3)
    inputs = torch.randn(5, len(CONTEXT)), torch.randn(5, RECENT_EVENTS, len(PER_EVENT))
    mean = torch.stack([member(*inputs) for member in members]).mean(dim=0)
    torch.testing.assert_close(joined(members)(*inputs), mean)

import { Bug } from "lucide-react";
import { Component, type ReactNode } from "react";
import { messageOf } from "../bridge/bridge";
import { Hint } from "./surfaces";

/** Keeps a bug in one panel from blanking the window, so that the pipeline can still be undone or saved. */
export class Boundary extends Component<{ children: ReactNode }, { error: string | null }> {
  override state = { error: null as string | null };

  static getDerivedStateFromError(error: unknown): { error: string } {
    return { error: messageOf(error) };
  }

  override render(): ReactNode {
    if (this.state.error === null) return this.props.children;
    return (
      <div className="broken-panel">
        <Hint icon={Bug} title="This panel has a bug">
          Your pipeline is intact and can be saved. {this.state.error}{" "}
          <button className="link" onClick={() => this.setState({ error: null })}>
            Try again
          </button>
        </Hint>
      </div>
    );
  }
}

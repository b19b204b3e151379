package elasticjob

import (
	"strings"

	"github.com/shoaljob/shoal/job"
)

func (c converter) readErrorHandler() {
	handler := c.settings.Take("jobErrorHandlerType", "jobExceptionHandler", "jobProperties.job_exception_handler")
	var notify job.Notify
	switch name := simpleName(handler.Value); strings.ToUpper(name) {
	case "", "LOG", "THROW", "IGNORE", "DEFAULTJOBEXCEPTIONHANDLER":
		return
	case "EMAIL":
		notify.Type, notify.To = "email", c.recipients()
		c.settings.Drop("Shoal sends no blind copies; add a notify block for them", "props.email.bcc")
		c.settings.Drop("the mail server and the sender are in the agent's config", "props.email")
	case "WECHAT":
		notify.Type, notify.SecretURL = "wecom", c.secret("wechat.webhook")
	case "DINGTALK":
		notify.Type, notify.SecretURL = "dingtalk", c.secret("dingtalk.webhook")
		notify.Keyword, notify.SigningSecret = c.settings.Take("props.dingtalk.keyword").Value, c.secret("dingtalk.secret")
	default:
		c.Warnf(handler.Line, "not carried over: the error handler %.64q; add a notify block instead", name)
		return
	}
	c.NotifyOfFailure(handler.Line, notify)
}

func (c converter) recipients() []string {
	to := splitList(c.settings.Take("props.email.to").Value)
	cc := c.settings.Take("props.email.cc")
	if cc.Value != "" {
		c.Warnf(cc.Line, "the addresses of email.cc become plain recipients")
	}
	return append(to, splitList(cc.Value)...)
}

// secret withholds a prop such as wechat.webhook.
func (c converter) secret(prop string) *job.Secret {
	found := c.settings.TakeAll("props." + prop)
	if len(found) == 0 || found[len(found)-1].Value == "" {
		return nil
	}
	last := found[len(found)-1]
	return new(c.Withhold(last.Line, prop, last.Value))
}
